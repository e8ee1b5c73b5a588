import sys

import typer
from pydantic import ValidationError

from app.cli import commands, operations, serve
from app.cli.client import ApiError
from app.cli.demo import demo
from app.cli.terminal import say
from store.settings import SetupError

cli = typer.Typer(
    help="Anomaly scores for tables and time series, from a handful of labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_PANELS = {
    "Run the service": (demo, serve.serve, serve.trainer),
    "Use it": (commands.create, commands.upload, commands.train, commands.score, commands.status),
    "Look after it": (operations.migrate, operations.backup, operations.restore, operations.health),
}
for panel, functions in _PANELS.items():
    for function in functions:
        cli.command(rich_help_panel=panel)(function)


def main() -> None:
    try:
        cli()
    except (ApiError, SetupError, OSError) as error:
        say(f"Error: {error}", "red")
        sys.exit(1)
    except ValidationError as error:
        for fault in error.errors():
            say(f"Error: ANOMALYD_{str(fault['loc'][0]).upper()}: {fault['msg']}", "red")
        sys.exit(1)
