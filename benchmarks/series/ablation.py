"""The detector with one part taken away at a time."""

from benchmarks.series.detectors import InProcess, Verdicts
from benchmarks.series.protocols import Case
from models.series.options import SeriesOptions
from trainer.series.members import MEMBERS


def variants(case: Case) -> dict[str, Verdicts]:
    defaults = SeriesOptions()
    whole = InProcess(case, defaults)
    weights = {member.name: getattr(whole.blend, member.name) for member in MEMBERS}

    def without(name: str) -> Verdicts:
        """Its weight is shared among the other members, so that they can still raise alerts."""
        kept = weights | {name: 0.0}
        gain = sum(weights.values()) / sum(kept.values())
        return whole.verdicts(**{member: gain * weight for member, weight in kept.items()})

    def agent_alone(options: SeriesOptions) -> Verdicts:
        return InProcess(case, options, policy_only=True).verdicts()

    no_members = dict.fromkeys(weights, 0.0)
    return {
        "Everything": whole.verdicts(),
        "No novelty": whole.verdicts(novelty=0),
        **{f"No {name}": without(name) for name in weights},
        "Novelty alone": whole.verdicts(**no_members),
        "Agent alone": whole.verdicts(**no_members | {"novelty": 0, "agent": 2}),
        "Agent alone, no embedding": agent_alone(SeriesOptions(agent_sees="statistics")),
        "Agent alone, no statistics": agent_alone(SeriesOptions(agent_sees="embedding")),
        "Labels not joined": InProcess(case, SeriesOptions(join_labels=False)).verdicts(),
    }
