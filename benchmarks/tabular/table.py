"""All results as one Markdown table: a row for each figure, a column for each data set."""

import polars as pl

from benchmarks.tabular.datasets import PAPER, WIDER


def render(results: pl.DataFrame) -> str:
    """`results` has a row for each protocol, set, figure and seed."""
    published = [
        ("accuracy", name, "DADS paper", PAPER[name][-1])
        for name in results.filter(protocol="accuracy")["set"].unique(maintain_order=True)
        if name in PAPER
    ]
    table = pl.concat([pl.DataFrame(published, results.schema, orient="row"), results]).pivot(
        "set", index=["protocol", "figure"], values="value", aggregate_function="mean"
    )
    groups = {"paper's sets": PAPER, "wider sets": WIDER, "all": [*PAPER, *WIDER]}
    present = {title: [n for n in names if n in table.columns] for title, names in groups.items()}
    table = table.select(
        "protocol",
        "figure",
        *(pl.mean_horizontal(names).alias(title) for title, names in present.items() if names),
        *present["all"],
    )
    lines = [table.columns, ["---"] * table.width, *(map(_cell, row) for row in table.rows())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: str | float | None) -> str:
    return f"{value:.3f}" if isinstance(value, float) else value or ""
