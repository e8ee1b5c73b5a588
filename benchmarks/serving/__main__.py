"""Prints one table. Run it on a quiet machine."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.postgres import running_postgres
from benchmarks.serving import against_peers, bulk, calls, fleet, growth, paths
from benchmarks.serving.workloads import Row


def on_both_databases(measure: Callable[[str, str | None], Iterator[Row]]) -> Iterator[Row]:
    yield from measure("SQLite", None)
    with running_postgres() as server:
        yield from measure("PostgreSQL", server.new_database())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="Which parts to run; all by default.")
    parser.add_argument(
        "--peers",
        type=Path,
        default=Path(".venv/peers"),
        help="MLServer's own environment; made if absent.",
    )
    parser.add_argument("--channels", type=int, default=1, help="Of each series in the fleet.")
    parser.add_argument("--labeled", action="store_true", help="Label five of the fleet's spikes.")
    arguments = parser.parse_args()
    parts: dict[str, Callable[[], Iterator[Row]]] = {
        "peers": partial(against_peers.measure, arguments.peers.resolve()),
        "batches": paths.batches,
        "stream": partial(on_both_databases, paths.stream),
        "fleet": partial(
            on_both_databases,
            partial(fleet.fleet, channels=arguments.channels, labeled=arguments.labeled),
        ),
        "growth": partial(on_both_databases, growth.growth),
        "strain": partial(on_both_databases, paths.under_strain),
        "memory": paths.memory,
        "uploads": partial(on_both_databases, bulk.uploads),
        "job": bulk.large_job,
        "calls": partial(on_both_databases, calls.calls),
    }
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no part {', '.join(unknown)}; there are {', '.join(parts)}")
    print("| Path | Result |\n|---|---|")
    for name in arguments.parts or parts:
        for what, result in parts[name]():
            print(f"| {what} | {result} |", flush=True)


if __name__ == "__main__":
    main()
