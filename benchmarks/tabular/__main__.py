"""python -m benchmarks.tabular --data DIR [--quick] [--only PROTOCOL ...]"""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.tabular import trials
from benchmarks.tabular.datasets import PAPER, WIDER
from benchmarks.tabular.table import render

_Trial = Callable[[Path, str, int], trials.Figures]

_PROTOCOLS: dict[str, tuple[_Trial, Sequence[str]]] = {
    "accuracy": (trials.accuracy, [*PAPER, *WIDER]),
    "contaminated": (trials.contaminated, [*PAPER]),
    "rare": (trials.rare, ["pendigits", "magic.gamma", "skin", "multi_shuttle"]),
    "review": (trials.review_loop, [name for name in (*PAPER, *WIDER) if name != "multi_shuttle"]),
}
_QUICK_SETS = {"annthyroid", "cardio", "multi_cardio", "pendigits", "vowels", "Wilt"}


def _seeds(protocol: str, name: str) -> int:
    if protocol == "review":
        return 2
    # The rare protocol's test parts hold as few as one anomaly, so every set needs many seeds.
    return 10 if name in PAPER or protocol == "rare" else 3


def main() -> None:
    parser = argparse.ArgumentParser(description="Benchmarks the tabular detector.")
    parser.add_argument("--data", type=Path, required=True, help="holds dads/ and adbench/")
    parser.add_argument("--quick", action="store_true", help="six small sets, one seed")
    parser.add_argument("--only", nargs="+", choices=_PROTOCOLS, default=list(_PROTOCOLS))
    arguments = parser.parse_args()

    results = []
    for protocol in arguments.only:
        trial, names = _PROTOCOLS[protocol]
        for name in (each for each in names if not arguments.quick or each in _QUICK_SETS):
            for seed in range(1 if arguments.quick else _seeds(protocol, name)):
                with threadpool_limits(1):
                    figures = trial(arguments.data, name, seed)
                results += [(protocol, name, *figure) for figure in figures.items()]
                rounded = {figure: round(float(value), 4) for figure, value in figures.items()}
                print(protocol, name, seed, rounded, file=sys.stderr)
    print(render(pl.DataFrame(results, ["protocol", "set", "figure", "value"], orient="row")))


if __name__ == "__main__":
    main()
