"""The short way for JSON must agree with the general reader whenever it answers."""

import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from models.table.batch import read_batch
from models.table.features import Encoding, Features
from models.table.json_records import json_table, split_body
from models.table.quick_json import QuickJson
from models.table.schema import Column

FEATURES = Features(
    [
        Encoding(Column("amount", "number")),
        Encoding(Column("ok", "boolean", optional=True)),
        Encoding(Column("shop", "category"), ["na", "7", "true", "1"], [4, 3, 2, 1], [0, 1]),
        Encoding(Column("at", "time")),
    ]
)
COLUMNS = [*(each.column for each in FEATURES.encodings), Column("id", "text", "id")]
QUICK = QuickJson(COLUMNS, FEATURES)

RECORDS = st.fixed_dictionaries(
    {
        "amount": st.none() | st.floats(allow_nan=False, allow_infinity=False) | st.integers(),
        "shop": st.sampled_from(["NA", " na", 7, "7.0", True, 1, None, "n/a", "new"]),
        "at": st.sampled_from(["2024-03-01T10:00:00", "2024-03-02 23:59:59.5+02:00"]),
    },
    optional={
        "OK": st.none() | st.booleans(),
        "id": st.sampled_from([7, " 7", "7.0", "a b"]),
        "extra": st.just("x"),
    },
)


@settings(max_examples=200)
@given(RECORDS, st.lists(RECORDS, max_size=3))
def test_both_ways_give_the_same_batch(first, others):
    records = [
        first,
        *({key: other.get(key, value) for key, value in first.items()} for other in others),
    ]
    body = json.dumps(records).encode()
    quick = QUICK.read(body)
    general = read_batch(json_table(split_body(body)), COLUMNS, FEATURES)
    np.testing.assert_allclose(quick.values, general.values, rtol=1e-12)
    assert (quick.ids, quick.new_categories) == (general.ids, general.new_categories)
