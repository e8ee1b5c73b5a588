"""Judge each column's type from its name and its cells, and revise it as more tables arrive."""

import operator
import re
from dataclasses import replace

import polars as pl

from models.errors import BadInput
from models.limits import MAX_CATEGORIES, MAX_COLUMNS
from models.table import dates, times
from models.table.cells import Table
from models.table.numbers import YES_AND_NO, read_numbers
from models.table.reader import Reader
from models.table.schema import Column, ColumnType
from models.table.text import NO_READING, read_words

_SAMPLE = 2_000
_ENOUGH_TO_TELL = 20
# A historian may write a few kinds of status in place of a reading.
_MOST_STATUS_WORDS = 12
_INDEX_NAME = re.compile(r"unnamed: \d+|__index_level_\d+__", re.IGNORECASE)
_CODE_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|zip|zip_?code|post_?code|postal|plz|mcc|sku|code)|^index)$"
    r"|[a-z](Id|ID)$"
)
_TIME_NAME = re.compile(
    r"(?i:(^|[\W_])(date|time|datetime|timestamp|when|created|at|day|ts)($|[\W_]))"
    r"|[a-z](Date|Time|At)$"
)
# This century or so, as spreadsheet days, as 20240301, and in epoch seconds and milliseconds.
_DATES_AS_NUMBERS = ((36_000, 55_000), (2e7, 2.1e7), (9e8, 2.5e9), (9e11, 2.5e12))
_WITH_A_UNIT = r"^-?\d[\d,]*(\.\d+)?\s?[^\d\s.,]{1,8}$|^[a-z]{3} -?\d[\d,]*\.\d+$"

ROW_ID = "it looks like a row id or a counter"
FREE_TEXT = "it holds free text or ids"

# A type judged from fewer values, or not learned from, is judged again when more arrive.
_SETTLED_AT = 50


def infer_column(name: str, cells: pl.Series) -> Column:
    """A feature, unless the result carries a note that says why not."""
    cells = cells.drop_nulls()
    column_type, note = _judge(name, cells)
    if _INDEX_NAME.fullmatch(name):
        note = "it has no name, like a saved row index"
    # "NO" may yet turn out to be Norway, and "off" one state of several.
    one_word = column_type == "boolean" and cells.dtype == pl.String and cells.n_unique() == 1
    return Column(name, column_type, note=note, values_seen=1 if one_word else len(cells))


def _judge(name: str, cells: pl.Series) -> tuple[ColumnType, str | None]:
    sample = cells.gather_every(max(1, len(cells) // _SAMPLE))
    if cells.dtype.is_numeric() and len(finite := sample.filter(sample.is_finite())):
        return _judge_numbers(name, cells, finite.cast(pl.Float64))
    plain = sample.cast(pl.String).cast(pl.Float64, strict=False)
    if len(plain) and not plain.has_nulls() and plain.is_finite().all() and not _padded(sample):
        return _judge_numbers(name, cells, plain)
    words = read_words(sample).drop_nulls()
    words = words.filter(~words.is_in(NO_READING))
    if words.is_empty():
        return "empty", "it has no values"
    if _padded(words):
        return _judge_words(cells, words)
    numbers = read_numbers(words, ".").fill_null(read_numbers(words, ","))
    if _are_truths(words):
        return "boolean", None
    if _mostly_numbers(words, numbers):
        return _judge_numbers(name, cells, numbers.drop_nulls())
    return _judge_times(words) or _judge_words(cells, words)


def _padded(cells: pl.Series) -> bool:
    """Zip codes and account numbers keep their leading zeros; quantities have none."""
    text = cells.cast(pl.String)
    return text.str.contains(r"^0\d{2,}$").any() and not text.str.contains(r"\d[.,]\d").any()


def _nearly_all(flags: pl.Series) -> bool:
    misses = len(flags) - flags.sum()
    return misses <= 0.05 * len(flags) or (misses == 1 and len(flags) > 2)


def _are_truths(words: pl.Series) -> bool:
    truths = words.replace(YES_AND_NO)
    fitting = truths.is_in(["0", "1"])
    both = truths.filter(fitting).n_unique() == 2
    return (truths != words).any() and (fitting.all() or (both and _nearly_all(fitting)))


def _mostly_numbers(words: pl.Series, numbers: pl.Series) -> bool:
    if _nearly_all(numbers.is_not_null()):
        return True
    if numbers.n_unique() > _ENOUGH_TO_TELL:
        return words.filter(numbers.is_null()).n_unique() <= _MOST_STATUS_WORDS
    # "12.5 kg" is no category: as a number, it is refused with its row.
    units = words.str.replace_all(r"[-\d.,\s]", "")
    with_unit = _nearly_all(words.str.contains(_WITH_A_UNIT)) and units.n_unique() <= 2
    return with_unit and words.n_unique() > _ENOUGH_TO_TELL


def _judge_numbers(name: str, cells: pl.Series, sample: pl.Series) -> tuple[ColumnType, str | None]:
    if _TIME_NAME.search(name) and any(
        sample.is_between(*each).all() for each in _DATES_AS_NUMBERS
    ):
        return "number", "it looks like dates written as numbers; name it in timestamp_column"
    if (sample != sample.round()).any():
        return "number", None
    if _CODE_NAME.search(name):
        return _judge_words(cells, sample)
    if len(sample) >= _ENOUGH_TO_TELL and sample.n_unique() == len(sample):
        values = read_numbers(cells, ".").drop_nulls().to_numpy()
        steps = values[1:] - values[:-1]
        dense = values.max() - values.min() < 1.05 * len(values)
        if (steps > 0).all() or (dense and cells.n_unique() == len(cells)):
            return "number", ROW_ID
    return "number", None


def _judge_times(sample: pl.Series) -> tuple[ColumnType, str | None] | None:
    parts = times.split_times(sample.head(100).str.to_uppercase())
    orders = (dates.DAY_FIRST, dates.MONTH_FIRST)
    is_date = [
        text and any(dates.read_date(text, order) for order in orders) for text in parts["date"]
    ]
    if sum(map(bool, is_date)) <= 0.8 * len(is_date):
        return None
    if parts["clock"].fill_null(0).gt(0).any():
        return "time", None
    return "date", "it holds dates, which later records will not share"


def _judge_words(cells: pl.Series, sample: pl.Series) -> tuple[ColumnType, str | None]:
    distinct = cells.approx_n_unique() if len(cells) > 10 * MAX_CATEGORIES else cells.n_unique()
    assert isinstance(distinct, int)
    unrepeated = len(cells) >= _ENOUGH_TO_TELL and distinct > 0.5 * len(cells)
    wordy = sample.dtype == pl.String and _nearly_all(sample.str.count_matches(" ") >= 5)
    if unrepeated or distinct > MAX_CATEGORIES or (wordy and distinct > _ENOUGH_TO_TELL):
        return "text", FREE_TEXT
    return "category", None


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
            f"The detector would have {len(columns):,} columns; {MAX_COLUMNS:,} is the most. "
            "Take back the upload or the streamed points that brought the wrong ones."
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
