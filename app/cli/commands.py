"""From two files to ranked results, without curl."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from typer import Argument, Option

from app.cli.client import ApiError, Client
from app.cli.terminal import console, say, say_warnings

Name = Annotated[str, Argument(help="The detector's name.")]
File = Annotated[
    Path,
    Argument(
        exists=True, dir_okay=False, help="CSV, TSV, xlsx, JSON, JSON Lines, Parquet or Arrow."
    ),
]
Columns = Annotated[list[str] | None, Option(help="A column's name; repeat for more.")]
Decimal = Annotated[str | None, Option(help="'.' or ',': settles numbers like 1,201.")]
DateFormat = Annotated[str | None, Option(help="Settles dates like 01/03/2024, e.g. %d/%m/%Y.")]
Timezone = Annotated[str | None, Option(help="Of times that name none, e.g. Europe/Berlin.")]
Charset = Annotated[str | None, Option(help="Of text that is not UTF-8, e.g. windows-1252.")]
Sheet = Annotated[str | None, Option(help="The workbook's sheet.")]


def create(
    name: Name,
    kind: Literal["tabular", "timeseries"] = "tabular",
    id_column: Annotated[str | None, Option(help="Names each record of a table.")] = None,
    timestamp_column: Annotated[
        str | None, Option(help="`timestamp` by default, for series.")
    ] = None,
    series_column: Annotated[str | None, Option(help="One value per machine or asset.")] = None,
    cycle_timezone: Annotated[
        str | None, Option(help="The clock that cycles follow, e.g. Europe/Berlin.")
    ] = None,
    ignore: Columns = None,
    categorical: Columns = None,
    optional: Columns = None,
) -> None:
    """Create a detector."""
    settings = {
        "id_column": id_column,
        "timestamp_column": timestamp_column,
        "series_column": series_column,
        "cycle_timezone": cycle_timezone,
        "ignore_columns": ignore or [],
        "categorical_columns": categorical or [],
        "optional_columns": optional or [],
    }
    Client.from_environment().post("/detectors", {"name": name, "kind": kind, **settings})
    say(f"Created {name}. Next: anomalyd upload {name} FILE")


def upload(
    name: Name,
    file: File,
    anomalies: Annotated[bool, Option("--anomalies", help="Every row is a known anomaly.")] = False,
    label_column: Annotated[
        str | None, Option(help="The column that marks known anomalies.")
    ] = None,
    zeros: Annotated[
        Literal["unlabeled", "normal"], Option(help="What 0 means there.")
    ] = "unlabeled",
    decimal: Decimal = None,
    date_format: DateFormat = None,
    timezone: Timezone = None,
    charset: Charset = None,
    sheet: Sheet = None,
) -> None:
    """Upload unlabeled records, or known anomalies."""
    what = "anomalies" if anomalies else "records"
    reading: dict[str, Any] = {
        "decimal": decimal,
        "date_format": date_format,
        "timezone": timezone,
        "charset": charset,
        "sheet": sheet,
    }
    path = f"/detectors/{name}/{what}"
    stored = (
        Client.from_environment()
        .post_file(path, file, label_column=label_column, zeros=zeros, **reading)
        .json()
    )
    say(f"Stored {stored['rows']:,} {what} as upload {stored['upload_id']}.")
    say_warnings(stored["warnings"])


def train(
    name: Name,
    seed: int = 0,
    activate: Literal["auto", "always", "never"] = "auto",
    policy_only: Annotated[
        bool, Option("--policy-only", help="Score with the RL policy alone.")
    ] = False,
) -> None:
    """Train a new version, and wait for it."""
    train_with_progress(
        Client.from_environment(), name, seed=seed, activate=activate, policy_only=policy_only
    )


def train_with_progress(client: Client, name: str, **options: Any) -> None:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    job = client.post(f"/detectors/{name}/jobs", options)
    with Progress(*columns, console=console) as bar:
        task = bar.add_task("queued", total=1)

        def show(job: Any) -> None:
            bar.update(task, completed=job["progress"], description=job["reason"] or job["status"])

        job = client.wait_for(job, show)
        bar.update(task, completed=job["progress"], description=job["status"])
    if job["status"] != "succeeded":
        raise ApiError(job["error"] or "The job was cancelled.")
    say_warnings(job["warnings"])
    state = "is active." if job["activated"] else f"is kept, but not active. {job['reason']}"
    summary = client.get(f"/detectors/{name}/versions/{job['version']}")["report"]["summary"]
    say(f"Version {job['version']} {state} {summary}")


def score(
    name: Name,
    file: File,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Standard output by default.")
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Add the reasons for each score.")] = False,
    ranked: Annotated[bool, Option("--ranked/--in-order", help="Highest score first.")] = True,
    version: Annotated[int | None, Option(help="The active one by default.")] = None,
    decimal: Decimal = None,
    date_format: DateFormat = None,
    timezone: Timezone = None,
    charset: Charset = None,
    sheet: Sheet = None,
) -> None:
    """Score a file, and write CSV."""
    reading: dict[str, Any] = {
        "decimal": decimal,
        "date_format": date_format,
        "timezone": timezone,
        "charset": charset,
        "sheet": sheet,
    }
    path = f"/detectors/{name}/score"
    reply = Client.from_environment().post_file(
        path, file, "text/csv", explain=explain, ranked=ranked, version=version, **reading
    )
    say_warnings(json.loads(reply.headers["X-Warnings"]))
    if output:
        output.write_bytes(reply.content)
    else:
        sys.stdout.buffer.write(reply.content)


def status() -> None:
    """List the detectors."""
    for each in Client.from_environment().get("/detectors", limit=10_000)["items"]:
        counts, version = each["counts"], each["active_version"]
        print(
            f"{each['name']} ({each['kind']}): {counts['records']:,} records, "
            f"{counts['anomalies']:,} labeled anomalies, "
            + (f"version {version} active" if version else "not trained")
        )
