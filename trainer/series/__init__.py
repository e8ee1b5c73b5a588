"""Trains the time-series detector: runs of points in, a graph and its state out."""

from trainer.series.events import event_ids
from trainer.series.history import Run, TooFewPoints
from trainer.series.training import fit

__all__ = ["Run", "TooFewPoints", "event_ids", "fit"]
