"""The detector with one part taken away at a time."""

import numpy as np
from msgspec.structs import replace

from benchmarks.series.detectors import InProcess, Verdicts
from benchmarks.series.protocols import Case
from models.series.options import SeriesOptions
from models.series.state import Blend, SeriesState
from models.series.surprises import Surprise


def variants(case: Case) -> dict[str, Verdicts]:
    """Novelty's parts are taken from novelty alone, since the agent has learned to read them."""
    whole = InProcess(case, SeriesOptions())
    novelty = replace(whole.fit.state, inputs=None, blend=Blend())
    channels = novelty.baselines.gain.shape[1]
    found = {
        "Everything": whole.verdicts(),
        "Novelty alone": whole.verdicts(novelty),
        "… without relations": whole.verdicts(_blind(novelty, columns=slice(channels, None))),
        **{
            f"… without {each.name.lower()}": whole.verdicts(_blind(novelty, slice(each, each + 1)))
            for each in Surprise
        },
    }
    if whole.fit.state.inputs:
        for name, options in {
            "Policy alone": SeriesOptions(),
            "… from the statistics": SeriesOptions(agent_sees="statistics"),
            "… from the embedding": SeriesOptions(agent_sees="embedding"),
        }.items():
            found[name] = InProcess(case, options, policy_only=True).verdicts()
    return found


def _blind(
    state: SeriesState, surprises: slice = slice(None), columns: slice = slice(None)
) -> SeriesState:
    limits = state.baselines.limits.copy()
    limits[:, :, surprises, columns] = np.inf
    return replace(state, baselines=replace(state.baselines, limits=limits))
