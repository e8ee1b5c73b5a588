"""Let a table extend a detector's schema, and settle its types and its notation."""

import operator
from dataclasses import replace

from models.cells.table import Table
from models.errors import BadInput
from models.inference import infer_column
from models.limits import MAX_COLUMNS
from models.reading import Reader
from models.schema import Column

# A type judged from fewer values, or not learned from, is judged again when more arrive.
_SETTLED_AT = 50


def extend_schema(known: list[Column], table: Table) -> list[Column]:
    """The inferred columns, once this table is seen too."""
    names = table.match([column.name for column in known])
    columns = []
    for column in known:
        if column.name in names and (column.values_seen < _SETTLED_AT or column.note):
            column = _judged_again(
                column, infer_column(column.name, table.column(names[column.name]))
            )
        columns.append(column)
    matched = set(names.values())
    columns += [
        infer_column(name, table.column(name)) for name in table.names if name not in matched
    ]
    if len(columns) > MAX_COLUMNS:
        raise BadInput(
            f"The detector would have {len(columns):,} columns; {MAX_COLUMNS:,} is the most."
        )
    return columns


def _judged_again(old: Column, new: Column) -> Column:
    """A vote by the number of values, so that one odd first value does not decide."""
    # "off" is one of a category's values as easily as it is a boolean.
    narrower = (old.type, new.type) == ("category", "boolean") and new.values_seen < _SETTLED_AT
    if new.type == "empty" or narrower:
        return old
    if (old.type, old.note) == (new.type, new.note):
        # Ids and one-word booleans are judged per table, so their evidence does not add up.
        combine = max if old.note or old.type == "boolean" else operator.add
        return replace(old, values_seen=combine(old.values_seen, new.values_seen))
    if old.type == "empty" or new.values_seen >= old.values_seen:
        return replace(new, notation=old.notation)
    return old if old.note else replace(old, values_seen=old.values_seen - new.values_seen)


def settle_notation(inferred: list[Column], reader: Reader, known: list[Column]) -> list[Column]:
    """Remember how the table wrote its numbers and times. What is settled stays."""
    earlier = {column.name for column in known}

    def settled(column: Column) -> Column:
        found = reader.notations.get(column.name, column.notation)
        if column.name in earlier:
            # Stored times are read again by this notation, so a later zone must not move them.
            found = replace(found, timezone=None)
        return replace(column, notation=column.notation.otherwise(found))

    return [settled(column) for column in inferred]
