"""A job on time series."""

from itertools import pairwise, starmap

import msgspec
import numpy as np

from models.arrays import UNLABELED, Flags, Floats, Indices
from models.checkpoint.manifest import Timing
from models.errors import BadInput
from models.history.rows import ROWS
from models.history.snapshot import Snapshot
from models.monitoring.profile import Profile
from models.options import TrainingOptions
from models.series.model import SeriesModel
from models.series.timeline import Timelines
from trainer import series
from trainer.fit import Progress
from trainer.pipeline.dataset import prepare
from trainer.pipeline.training import Find, Fitted, Training


class SeriesTraining(Training[SeriesModel]):
    def __init__(self, snapshot: Snapshot) -> None:
        names = snapshot.rows["key"].rle().struct.unnest()
        bounds, times = (
            np.cumulative_sum(names["len"].to_numpy(), dtype=int, include_initial=True),
            snapshot.rows["time"].to_numpy(),
        )
        self._timelines = Timelines(names["value"].to_list(), bounds, times)
        # In a series, a sensor that falls silent may well be the fault.
        self.dataset = prepare(snapshot, gaps_give_away=False)

    def fit(self, options: TrainingOptions, progress: Progress) -> Fitted:
        dataset, timelines = self.dataset, self._timelines
        if (step := timelines.usual_step()) is None:
            raise BadInput("Every series has a single point. Check series_column.")
        own_steps = {name: own for name, own in timelines.own_steps().items() if own != step}
        timing = Timing(step, 0, 0, own_steps)
        runs = self._runs(timing)
        try:
            fit = series.fit(
                runs,
                seed=options.seed,
                policy_only=options.policy_only,
                options=options.series,
                progress=progress,
            )
        except series.TooFewPoints as error:
            raise BadInput(str(error)) from error
        timing.context_points = fit.state.context_points
        timing.warmup_points = fit.state.warmup_points
        columns = zip(dataset.features.encodings, dataset.values.T, strict=True)
        profiles = [Profile.fit_in_time_order(each, own[dataset.usual]) for each, own in columns]
        return Fitted(fit, series.event_ids(runs), profiles, timing)

    def _run_bounds(self, timing: Timing) -> Indices:
        timelines = self._timelines
        return np.append(
            timelines.run_starts(timing.steps_of(timelines.names)), len(timelines.times)
        )

    def _runs(self, timing: Timing) -> list[series.Run]:
        dataset, bounds = self.dataset, self._run_bounds(timing)
        features, alerted = (
            dataset.features.expand(dataset.values),
            dataset.rows["alerted"].to_numpy(),
        )
        names = [self._timelines.names[owner] for owner in self._timelines.owners(bounds[:-1])]
        return [
            series.Run(name, features[run], dataset.labels[run], alerted[run])
            for name, run in zip(names, starmap(slice, pairwise(bounds)), strict=True)
        ]

    def usual_range(self, model: SeriesModel, row: int) -> tuple[Floats, Floats]:
        return model.scorer.usual_range(self.dataset.rows["key"][row])

    def to_review(self, model: SeriesModel, picks: Indices, scores: Floats) -> list[Find]:
        """Each peak, widened for as long as the score stays near it or above the threshold."""
        dataset, times, bounds = self.dataset, self._timelines.times, self._run_bounds(model.timing)
        records = dataset.source.records(dataset.rows["position"].to_numpy()[picks])
        peaks, free, found = np.unique(picks), dataset.labels == UNLABELED, []
        explained = model.explain_points(self._timelines, dataset.values, peaks)
        for peak, record in zip(picks.tolist(), records, strict=True):
            if not free[peak] or np.isnan(scores[peak]):
                continue
            run = bounds.searchsorted(peak, side="right")
            start, stop = bounds[run - 1 : run + 1]
            level = min(model.manifest.thresholds.auto, 0.9 * scores[peak])
            ends = start + np.flatnonzero(~(free[start:stop] & (scores[start:stop] >= level)))
            first = ends[ends < peak].max(initial=start - 1) + 1
            last = ends[ends > peak].min(initial=stop) - 1
            free[first : last + 1] = False
            found.append(
                {
                    **dataset.rows.select(ROWS.names()).row(peak, named=True),
                    "start": int(times[first]),
                    "end": int(times[last]),
                    "score": float(scores[peak]),
                    "explanation": msgspec.to_builtins(explained[peaks.searchsorted(peak)]),
                    "record": record,
                }
            )
        return found

    def scores_of(self, other: SeriesModel, wanted: Flags) -> Floats:
        values = self.dataset.values_for(other.manifest)
        return other.score_points(self._timelines, values, np.flatnonzero(wanted))
