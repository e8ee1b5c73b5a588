"""The detector with one part taken away at a time."""

from benchmarks.series.detectors import InProcess, Verdicts
from benchmarks.series.protocols import Case
from models.series.options import SeriesOptions


def variants(case: Case) -> dict[str, Verdicts]:
    """A member's weight goes to the other one that learns from labels, so alerts stay possible."""
    defaults = SeriesOptions()
    learned = defaults.agent_weight + defaults.tree_weight
    whole = InProcess(case, defaults)

    def agent_alone(options: SeriesOptions) -> Verdicts:
        return InProcess(case, options, policy_only=True).verdicts()

    return {
        "Everything": whole.verdicts(),
        "No novelty": whole.verdicts(novelty=0),
        "No agent, and so no embedding": whole.verdicts(agent=0, trees=learned),
        "No trees": whole.verdicts(agent=learned, trees=0),
        "Novelty alone": whole.verdicts(agent=0, trees=0),
        "Agent alone": whole.verdicts(novelty=0, agent=2, trees=0),
        "Agent alone, no embedding": agent_alone(SeriesOptions(agent_sees="statistics")),
        "Agent alone, no statistics": agent_alone(SeriesOptions(agent_sees="embedding")),
        "Labels not joined": InProcess(case, SeriesOptions(join_labels=False)).verdicts(),
    }
