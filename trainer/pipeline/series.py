"""A job on time series."""

from collections import Counter

import msgspec
import numpy as np

from models.arrays import UNLABELED, Flags, Floats, Indices
from models.checkpoint.manifest import Timing
from models.checkpoint.threshold import Thresholds
from models.errors import BadInput, Notice, quoted
from models.history.rows import ROWS
from models.history.snapshot import Snapshot
from models.monitoring.profile import Profile
from models.options import TrainingOptions
from models.series.incidents import weekly_incidents
from models.series.model import SeriesModel
from models.series.silence import Presence, Presences
from models.series.timeline import LONG_GAP_STEPS, Timelines
from models.series.windows import Runs
from models.table.times import DAY, to_datetime
from trainer.fit import Progress
from trainer.pipeline.dataset import prepare
from trainer.pipeline.training import Find, Fitted, Training
from trainer.series.expectation.baselines import NewLevel
from trainer.series.history import History, TooFewPoints
from trainer.series.training import train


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
        dataset, timelines, zone = self.dataset, self._timelines, self.dataset.snapshot.zone
        timing = _timing(timelines, np.isnan(dataset.values), zone)
        starts = timelines.run_starts(timing.pauses_of(timelines.names))
        runs = Runs(timelines, dataset.features.expand(dataset.values), starts)
        steps, alerted = timing.steps_of(timelines.names), dataset.rows["alerted"].to_numpy()
        try:
            fit, events, new_levels = train(
                History(runs, steps, dataset.labels, alerted, zone),
                seed=options.seed,
                policy_only=options.policy_only,
                options=options.series,
                progress=progress,
            )
        except TooFewPoints as error:
            raise BadInput(str(error)) from error
        dataset.notices += map(self._new_level_notice, new_levels)
        columns = zip(dataset.features.encodings, dataset.values.T, strict=True)
        profiles = [Profile.fit_in_time_order(each, own[dataset.usual]) for each, own in columns]
        return Fitted(fit, events.ids, profiles, timing)

    def _new_level_notice(self, level: NewLevel) -> Notice:
        features = self.dataset.features
        where = quoted(features.encodings[features.sources[level.channel]].column.name)
        where += f" of {quoted(level.series)}" if level.series else ""
        return Notice(
            "new_level",
            f"Column {where} has been on a new level since {to_datetime(level.time)}, which is "
            "taken as usual. If it is a fault, label it an anomaly and train again.",
        )

    def thresholds(self, auto: float, scores: Floats) -> Thresholds:
        thresholds, timelines = super().thresholds(auto, scores), self._timelines
        weeks = sum(
            timelines.times[own.stop - 1] - timelines.times[own.start] for _, own in timelines
        ) / (7 * DAY)
        thresholds.weekly_incidents = weekly_incidents(scores, float(weeks), thresholds.scores)
        return thresholds

    def to_review(self, model: SeriesModel, picks: Indices, scores: Floats) -> list[Find]:
        """Each peak, widened for as long as the score stays near it or above the threshold."""
        dataset, times = self.dataset, self._timelines.times
        view = model.view(self._timelines, dataset.values)
        bounds = np.append(view.runs.starts, len(times))
        records = dataset.source.records(dataset.rows["position"].to_numpy()[picks])
        peaks, free, found = np.unique(picks), dataset.labels == UNLABELED, []
        explained = view.explanations(peaks)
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
        return other.view(self._timelines, values).scores(np.flatnonzero(wanted))


def _timing(timelines: Timelines, missing: Flags, zone: str) -> Timing:
    if (usual := timelines.usual_pace()) is None:
        raise BadInput("Every series has a single point. Check series_column.")
    own = timelines.own_paces()
    presences = {
        name: Presence.fit(
            timelines.times[points], missing[points], own.get(name, usual).step, zone
        )
        for name, points in timelines
    }
    [(commonest, _)] = Counter(presences.values()).most_common(1)
    return Timing(
        step=usual.step,
        own_steps={name: step for name, (step, _) in own.items() if step != usual.step},
        own_pauses={
            name: pause for name, (step, pause) in own.items() if pause > LONG_GAP_STEPS * step
        },
        presences=Presences(
            zone, commonest, {name: each for name, each in presences.items() if each != commonest}
        ),
    )
