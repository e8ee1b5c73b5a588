"""Cells as numbers, however they are written."""

import re

import polars as pl

from models.table.text import read_words

TRUTHS = {"true": "1", "false": "0"}
YES_AND_NO = {
    **TRUTHS,
    **dict.fromkeys(("yes", "y", "t", "on"), "1"),
    **dict.fromkeys(("no", "n", "f", "off"), "0"),
}
_FEW = 50
_AROUND = r"[^\d.,]*"
# 1,201 and 1.201: a thousand and more, or a little over one.
_TWO_READINGS = rf"^{_AROUND}[1-9]\d{{0,2}}[.,]\d{{3}}{_AROUND}$"


def _only_with_mark(mark: str, group: str) -> str:
    """Matches the numbers that make sense with this decimal mark alone."""
    shapes = (
        rf"\d*[{mark}](?:\d{{1,2}}|\d{{4,}})",
        rf"(?:0|\d{{4,}})?[{mark}]\d{{3}}",
        rf"\d{{1,3}}(?:[{group}\s'’]\d{{2,3}})+[{mark}]\d+",  # noqa: RUF001
        rf"\d{{1,3}}(?:[{group}]\d{{3}}){{2,}}",
        rf"\d[{mark}]\d+[eE](?:[+-]\d+|[1-9]\d*)",
    )
    return rf"^{_AROUND}(?:{'|'.join(shapes)}){_AROUND}$"


_POINT, _COMMA = _only_with_mark(".", ","), _only_with_mark(",", ".")


def evident_mark(text: pl.Series) -> str | None:
    """The decimal mark that these cells prove, if they do."""
    for part in (text.head(_FEW), text):
        points, commas = count_proofs(part, "."), count_proofs(part, ",")
        if points != commas:
            return "." if points > commas else ","
    return None


def count_proofs(text: pl.Series, mark: str) -> int:
    return len(_matching(text, _POINT if mark == "." else _COMMA))


def with_two_readings(text: pl.Series) -> pl.Series:
    """The rows whose value depends on the decimal mark."""
    return _matching(text, _TWO_READINGS)


def _matching(text: pl.Series, pattern: str) -> pl.Series:
    # For a few cells, a call into polars costs far more than the matching.
    if len(text) <= _FEW:
        rows = [row for row, cell in enumerate(text.to_list()) if cell and re.match(pattern, cell)]
        return pl.Series(rows, dtype=pl.UInt32)
    return text.str.contains(pattern).arg_true()


def read_numbers(cells: pl.Series, mark: str, words: dict[str, str] = TRUTHS) -> pl.Series:
    """Float64, null where a cell is no number."""
    if cells.dtype == pl.Float32:
        # Through text, 0.1 stays 0.1 rather than becoming 0.10000000149.
        return cells.cast(pl.String).cast(pl.Float64)
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return cells.cast(pl.Float64)
    text = cells.cast(pl.String)
    if mark == ",":
        text = text.str.replace_many([",", "."], [".", ","])
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    dressed = (numbers.is_null() & text.is_not_null()).arg_true()
    return numbers.scatter(dressed, _undress(read_words(text.gather(dressed)).replace(words)))


def _undress(text: pl.Series) -> pl.Series:
    """Read the likes of `($1,234.50)`, `12-` and `15%`."""
    text = text.str.replace_all(r"[\p{Sc}'’]|^\s+", "")  # noqa: RUF001
    text = text.str.replace_all("[−–]", "-").str.strip_chars()  # noqa: RUF001
    text = text.str.replace(r"^\((.+)\)$|^(.*\d)-$", "-$1$2")
    scale = 1 + 99 * text.str.ends_with("%").cast(pl.Float64)
    text = text.str.strip_chars_end("% ")
    grouped = text.str.contains(r"^[+-]?[1-9]\d{0,2}([, ]\d{2,3})*[, ]\d{3}(\.\d*)?$")
    text = text.str.replace_all("[, ]", "").zip_with(grouped, text.str.replace(",", "."))
    return text.cast(pl.Float64, strict=False) / scale
