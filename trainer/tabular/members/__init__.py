"""The members of a record's score. They read the view, and serve the mean over all teams.

Weights are in standard deviations of a member's score over the unlabeled rows.
"""

from trainer.members import Member
from trainer.tabular.members.distances import Centre, Nearest
from trainer.tabular.members.policy import Policy
from trainer.tabular.members.trees import Trees
from trainer.tabular.training_set import TrainingSet

MEMBERS: list[type[Member[TrainingSet]]] = [Policy, Trees, Nearest, Centre]
