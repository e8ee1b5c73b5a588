"""Cells as text: names, ids and categories."""

import unicodedata

import polars as pl

# "NA" is not here: it is Namibia and North America as often as it is a gap.
GAPS = ["", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "-", "--", "?", "\\n"]
# What stands where a reading should be, in exports from spreadsheets and historians.
NO_READING = [
    *GAPS,
    *("na", "n.a.", ".", "–", "—", "missing", "unknown", "undefined"),  # noqa: RUF001
    *("err", "error", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    *("bad", "bad input", "no data", "i/o timeout", "comm fail", "calc failed", "shutdown"),
    *("inf", "+inf", "-inf", "infinity", "-infinity", "∞"),
]
_PADDING = " \t\r\n\0\xa0\u200b\ufeff"


def clean_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.replace("\0", "")).strip(_PADDING)


def fold_name(name: str) -> str:
    return "".join(clean_name(name).casefold().replace("_", " ").split())


def unmistakable_text(cells: pl.Series) -> pl.Series:
    """Typed numbers among text. `1.201e0` has one reading, and says nothing of the text's mark."""
    text = cells.cast(pl.String)
    if not cells.dtype.is_float():
        return text
    return text.str.replace(r"\.0$", "").str.replace(r"(\.\d+)$", "${1}e0")


def read_keys(cells: pl.Series) -> pl.Series:
    """Ids and series names: 7, 7.0 and " 7" are one key. A blank is null."""
    text = cells.cast(pl.String)
    if cells.dtype.is_integer():
        return text
    text = text.str.strip_chars(_PADDING).str.replace_many(["\0", "\xa0"], ["", " "])
    return (
        text.str.normalize("NFC")
        .str.replace(r"^(-?\d+)\.0$|^(-?\d+\.\d+)e0$", "$1$2")
        .replace("", None)
    )


def read_words(cells: pl.Series) -> pl.Series:
    """Cells without regard to case, width or padding."""
    return read_keys(cells).str.normalize("NFKC").str.to_lowercase()


def read_categories(cells: pl.Series) -> pl.Series:
    distinct = cells.cast(pl.String).unique()
    # 0.50 is 0.5, 1.00 is 1, and "Inc." is "Inc".
    words = read_words(distinct).replace(GAPS, None).str.replace(r"^(-?\d+\.\d*?)0+$", "$1")
    words = words.str.replace(r"(\w)\.$", "$1")
    return cells.cast(pl.String).replace_strict(distinct, words, return_dtype=pl.String)
