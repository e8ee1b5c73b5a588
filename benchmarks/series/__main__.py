"""Prints the time-series benchmarks as Markdown: `python -m benchmarks.series --data DIR`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Annotated

import torch
import typer

from benchmarks.series import protocols
from benchmarks.series.ablation import variants
from benchmarks.series.detectors import OverHttp, Verdicts
from benchmarks.series.measures import (
    Figures,
    Outcome,
    all_anomalous,
    at_random,
    nasa_figures,
    skab_figures,
)
from benchmarks.series.protocols import Case
from benchmarks.series.speed import points_per_second
from benchmarks.service import running_service

Detector = Callable[[Case], Verdicts]

_SPACECRAFT = ("MSL", "SMAP")
_BASELINES: dict[str, Detector] = {"All anomalous": all_anomalous, "Random": at_random}


@dataclass(frozen=True)
class Suite:
    data: Path
    seed: int
    quick: bool

    def nasa(self, spacecraft: str, share: float = 0.05) -> list[Case]:
        cases = protocols.nasa(self.data, spacecraft, share, self.seed)
        return list(islice(cases, 0, None, 9 if self.quick else 1))

    def skab(self) -> list[Case]:
        seeds = range(self.seed, self.seed + (1 if self.quick else 5))
        return [protocols.skab(self.data, seed) for seed in seeds]


def main(
    data: Annotated[Path, typer.Option(help="The folder that holds telemanom/ and skab/.")],
    quick: Annotated[bool, typer.Option(help="Every ninth channel, and one SKAB seed.")] = False,
    ablation: Annotated[bool, typer.Option(help="Run the ablation, in this process.")] = False,
    seed: int = 0,
) -> None:
    (_ablate if ablation else _measure_service)(Suite(data, seed, quick))


def _measure_service(suite: Suite) -> None:
    with running_service() as api:
        service = OverHttp(api)
        policy_alone = partial(service, policy_only=True)

        cases = suite.skab()
        # The default comes last of the two, as its version is the one whose speed is measured.
        detectors: dict[str, Detector] = {"Policy alone": policy_alone, "Default": service}
        detectors |= _BASELINES
        _print("SKAB", {name: skab_figures(_run(each, cases)) for name, each in detectors.items()})
        print(f"Batch scoring, 8 channels: {points_per_second(api, cases[-1]):,.0f} points/s\n")

        for spacecraft in _SPACECRAFT:
            cases, earlier_jobs = suite.nasa(spacecraft), len(service.job_seconds)
            outcomes = {
                "5% labeled": _run(service, cases),
                "5% labeled, policy alone": _run(policy_alone, cases),
                "10% labeled": _run(service, suite.nasa(spacecraft, 0.1)),
                **{name: _run(baseline, cases) for name, baseline in _BASELINES.items()},
            }
            _print(spacecraft, {name: nasa_figures(each) for name, each in outcomes.items()})
            seconds = service.job_seconds[earlier_jobs:]
            print(f"A whole job: median {median(seconds):.1f} s, longest {max(seconds):.1f} s\n")


def _ablate(suite: Suite) -> None:
    torch.set_num_threads(1)
    sets = {"SKAB": suite.skab(), **{name: suite.nasa(name) for name in _SPACECRAFT}}
    for title, cases in sets.items():
        figures = skab_figures if title == "SKAB" else nasa_figures
        tried = [(case, variants(case)) for case in cases]
        names = tried[0][1]
        _print(title, {name: figures([(case, v[name]) for case, v in tried]) for name in names})


def _run(detector: Detector, cases: Iterable[Case]) -> list[Outcome]:
    return [(case, detector(case)) for case in cases]


def _print(title: str, rows: dict[str, Figures]) -> None:
    columns = list(next(iter(rows.values())))
    lines = [[title, *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(f"{value:.3f}" for value in row.values())] for name, row in rows.items()]
    print(*(f"| {' | '.join(line)} |" for line in lines), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
