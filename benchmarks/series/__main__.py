"""Prints the time-series benchmarks as Markdown: `python -m benchmarks.series --data DIR`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Annotated, NamedTuple

import torch
import typer

from benchmarks.series import measures, protocols
from benchmarks.series.ablation import variants
from benchmarks.series.detectors import OverHttp
from benchmarks.series.measures import Figures, Outcome
from benchmarks.series.nab import nab_score
from benchmarks.series.protocols import Case, Half
from benchmarks.series.speed import points_per_cpu_second
from benchmarks.service import deployment


class DataSet(StrEnum):
    WSD = auto()
    NAB = auto()
    TEP = auto()
    SKAB = auto()
    MSL = auto()
    SMAP = auto()


class Setting(NamedTuple):
    title: str
    cases: list[Case]
    figures: Callable[[Sequence[Outcome]], Figures]


@dataclass(frozen=True)
class Suite:
    data: Path
    seeds: range
    half: Half
    quick: bool

    def settings(self, name: DataSet) -> Iterator[Setting]:
        data, seeds, half = self.data, self.seeds, self.half
        match name:
            case DataSet.WSD | DataSet.TEP:
                make, figures = {
                    DataSet.WSD: (protocols.wsd, measures.alert_figures),
                    DataSet.TEP: (protocols.tennessee_eastman, measures.flagged_shares),
                }[name]
                # Without labels nothing is random.
                yield Setting("no labels", [make(data, False, half, seeds[0])], figures)
                yield Setting("labeled", [make(data, True, half, each) for each in seeds], figures)
            case DataSet.SKAB:
                cases = [protocols.skab(data, seed) for seed in seeds]
                yield Setting("two runs labeled", cases, measures.skab_figures)
            case DataSet.MSL | DataSet.SMAP:
                channels = protocols.nasa(data, name.name, 0.05, seeds[0])
                cases = list(islice(channels, 0, None, 9 if self.quick else 1))
                yield Setting("5% labeled", cases, measures.nasa_figures)


def main(
    data: Annotated[Path, typer.Option(help="The folder that docs/benchmarks.md describes.")],
    names: Annotated[list[DataSet] | None, typer.Argument(help="By default, all.")] = None,
    seed: Annotated[int, typer.Option(help="The first one.")] = 0,
    seeds: Annotated[int, typer.Option(help="How many, except on MSL and SMAP.")] = 5,
    half: Annotated[Half, typer.Option(help="Of the KPIs, files and faults.")] = "both",
    quick: Annotated[bool, typer.Option(help="Every ninth channel of MSL and SMAP.")] = False,
    ablation: Annotated[bool, typer.Option(help="Run the ablation, in this process.")] = False,
) -> None:
    suite = Suite(data, range(seed, seed + seeds), half, quick)
    for name in names or DataSet:
        (_ablate if ablation else _measure_service)(suite, name)


def _measure_service(suite: Suite, name: DataSet) -> None:
    with deployment() as processes:
        api = processes.serve()
        if name is DataSet.NAB:
            _print("NAB", {"Default": {"Score": nab_score(api, suite.data, suite.half)}})
        service = OverHttp(api)
        for title, cases, figures in suite.settings(name):
            earlier_jobs = len(service.job_seconds)
            rows = {"Default": figures([(case, service(case)) for case in cases])}
            seconds = service.job_seconds[earlier_jobs:]
            speed = points_per_cpu_second(api, processes.processes[-1].pid, cases[-1])
            if cases[0].history["label"].sum():
                alone = [(case, service(case, policy_only=True)) for case in cases]
                rows["Policy alone"] = figures(alone)
            rows["All anomalous"] = figures(
                [(case, measures.all_anomalous(case)) for case in cases]
            )
            _print(f"{name.name}, {title}", rows)
            print(f"A whole job: median {median(seconds):.1f} s, longest {max(seconds):.1f} s.")
            print(f"A batch: {speed:,.0f} points a CPU second.\n")


def _ablate(suite: Suite, name: DataSet) -> None:
    torch.set_num_threads(1)
    for title, cases, figures in suite.settings(name):
        tried = [(case, variants(case)) for case in cases]
        rows = {part: figures([(case, own[part]) for case, own in tried]) for part in tried[0][1]}
        _print(f"{name.name}, {title}", rows)


def _print(title: str, rows: dict[str, Figures]) -> None:
    columns = list(next(iter(rows.values())))
    lines = [[title, *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(f"{value:.4g}" for value in row.values())] for name, row in rows.items()]
    print(*(f"| {' | '.join(line)} |" for line in lines), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
