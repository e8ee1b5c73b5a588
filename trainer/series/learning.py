"""The part of a job that needs anomalies to learn from: encoder, agent and trees."""

from typing import NamedTuple

import numpy as np
import onnx
import torch

from models.arrays import Flags, Floats
from models.series.options import SeriesOptions
from models.series.state import Inputs
from trainer.fit import Progress
from trainer.rl.series.ts2vec import train_encoder
from trainer.series.baselines import Baselines
from trainer.series.channels import moving_channels
from trainer.series.examples import NO_FOLD, assign_folds, choose_examples
from trainer.series.graph import build_graph
from trainer.series.history import History
from trainer.series.incidents import Incidents
from trainer.series.judges import Judges
from trainer.series.observations import Observer


class Learned(NamedTuple):
    graph: onnx.ModelProto
    inputs: Inputs
    served: Floats
    """[points, 2]: what the graph says of each point of the history."""
    fresh: Floats
    """The same from models that never saw the point's fold; NaN in a lone incident."""


def learn(
    history: History,
    baselines: Baselines,
    incidents: Incidents,
    anomalous: Flags,
    usual: Flags,
    seed: int,
    options: SeriesOptions,
    progress: Progress,
) -> Learned:
    generator = torch.Generator().manual_seed(seed)
    channels = moving_channels(history)
    encoder = train_encoder(
        history, baselines, channels, options, generator, lambda done: progress(0.15 + 0.25 * done)
    )
    inputs = Inputs(channels, encoder.context)
    observer = Observer(history, baselines, inputs, encoder)

    folds = assign_folds(history, incidents)
    examples = choose_examples(history, anomalous, usual, folds, inputs.columns)
    observed = observer.gather(examples.points)
    judges = Judges(examples, observed, options, generator, lambda done: progress(0.4 + 0.3 * done))

    served, fresh = np.zeros((2, len(history), 2))
    for piece in observer.pieces(np.flatnonzero(history.scored)):
        opinions = judges.opinions(piece)
        served[piece.points] = opinions[0]
        fresh[piece.points] = opinions[1 + folds[piece.points], np.arange(len(piece.points))]
        progress(0.7 + 0.15 * int(piece.points[-1]) / len(history))
    fresh[folds == NO_FOLD] = np.nan
    return Learned(build_graph(encoder, judges, inputs), inputs, served, fresh)
