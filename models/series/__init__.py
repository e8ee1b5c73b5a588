"""A trained time-series detector, and how it scores."""

from models.series.scorer import SeriesScorer
from models.series.state import SeriesState

__all__ = ["SeriesScorer", "SeriesState"]
