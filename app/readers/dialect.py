"""What the first lines of a text file say about the rest."""

import csv
import re

from clevercsv import Detector

from models.errors import BadInput

_SEPARATORS = ",;\t|"
_DECIMAL_COMMA = re.compile(r"\s*-?[\d.]+(,\d+)?\s*")
_QUOTED = re.compile(r'"[^"]*"')


def find_separator(lines: list[str]) -> str:
    if lines and "\0" in lines[0]:
        raise BadInput("The body is not text. If it is UTF-16, name it: ?charset=utf-16le.")
    if lines and (stated := re.fullmatch(r"sep=([,;\t|])\s*", lines[0])):
        return stated[1]
    bare = [_QUOTED.sub("", line) for line in lines if line.strip()]
    if len(bare) > 1 and "," not in bare[0] and all(map(_DECIMAL_COMMA.fullmatch, bare[1:])):
        return ";"
    seen = [each for each in _SEPARATORS if sum(each in line for line in bare) >= len(bare) / 2]
    if len(seen) < 2:
        return seen[0] if seen else ","
    sample = "".join(lines[: max(3, 20_000 // len(lines[-1]))])
    dialect = Detector().detect(sample, delimiters=seen)
    if dialect is None or dialect.delimiter not in seen:
        # Commas inside cells are common, so where two separators fit, the other one is meant.
        return seen[1]
    return dialect.delimiter


def first_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """With the number of the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        numbered = [(row, reader.line_num) for row in reader]
    except csv.Error as error:
        raise BadInput(f"Line {reader.line_num} cannot be read: {error}.") from error
    if lines and lines[0].startswith("sep="):
        numbered[0] = [], 1
    return [row for row, _ in numbered], [line for _, line in numbered]
