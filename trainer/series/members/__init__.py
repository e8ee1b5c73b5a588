"""The members of a point's score that learn from labels.

They read `Inputs.table` and serve the first team's score. In checkpoint format 1, `Blend` has a
weight named after each, and reads the graph's columns in this order. A new member therefore needs
its term there too. Novelty is not a member, as the scorer computes it outside the graph.
"""

from trainer.members import Member
from trainer.series.members.agent import Agent
from trainer.series.members.trees import Trees
from trainer.series.training_set import TrainingSet

MEMBERS: list[type[Member[TrainingSet]]] = [Agent, Trees]
