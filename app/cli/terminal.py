"""Messages go to standard error, so that standard output can be piped."""

import re
from collections.abc import Iterable
from typing import Any

from rich.console import Console

# Users' text is printed as it is, never as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str, style: str | None = None) -> None:
    console.print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", message), style=style)


def say_warnings(warnings: Iterable[dict[str, Any]]) -> None:
    for warning in warnings:
        row = f" (row {warning['row']})" if warning["row"] else ""
        say(f"Note: {warning['detail']}{row}", "yellow")
