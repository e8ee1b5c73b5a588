"""How the label log follows a request, rows that move, and rows that go.

The log is only appended to. To alter an entry is to withdraw it and add another of the same rank.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from models.arrays import UNLABELED, Flags, Indices
from models.history.labels import ENTRIES, NO_ENTRIES, as_entries, by_precedence, coverage
from models.history.rows import SPANS, first_of_points, locate


class Amendment(NamedTuple):
    withdrawn: list[int]
    """Ids of entries."""
    added: pl.DataFrame


NO_AMENDMENT = Amendment([], NO_ENTRIES)


def amended(entries: pl.DataFrame, amendment: Amendment) -> pl.DataFrame:
    return pl.concat([entries.filter(~pl.col("id").is_in(amendment.withdrawn)), amendment.added])


def give(given: pl.DataFrame, entries: pl.DataFrame, records: pl.DataFrame) -> Amendment:
    """The entries of one request, in its order. Those without a label clear one.

    `records` are those in force under the given spans, and under the entries that touch them.
    """
    cleared = given.filter(label=UNLABELED)["key"]
    if cleared.is_empty():
        return Amendment([], given)
    concerned = pl.col("key").is_in(cleared.implode())
    shown, labeled = (
        set(records["entry"].unique()),
        np.cumulative_sum(records["label"].to_numpy() != UNLABELED, include_initial=True),
    )
    logs: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for entry in _located(by_precedence(entries.filter(concerned)), records):
        logs[entry["key"]].append(entry)
    for entry in _located(given.filter(concerned), records):
        log, (start, stop) = logs[entry["key"]], entry["points"]
        alike = [each for each in log if each["points"] == entry["points"] and each["label"]]
        if entry["label"]:
            log.append(entry)
        elif any(each["id"] is None or each["id"] in shown for each in alike):
            _take_off(log, alike, entry["author"])
        elif labeled[stop] > labeled[start] or any(each["id"] is None for each in log):
            log.append(entry)
    left = pl.DataFrame([each for log in logs.values() for each in log], ENTRIES)
    withdrawn = entries.filter(concerned).join(left, on="id", how="anti")["id"]
    added = pl.concat([given.filter(~concerned), left.filter(pl.col("id").is_null())])
    return Amendment(withdrawn.to_list(), added.sort("rank"))


def _located(entries: pl.DataFrame, records: pl.DataFrame) -> Iterator[dict[str, Any]]:
    places = zip(*(each.tolist() for each in locate(records, entries)), strict=True)
    for entry, points in zip(entries.iter_rows(named=True), places, strict=True):
        yield entry | {"points": points}


def _take_off(log: list[dict[str, Any]], alike: list[dict[str, Any]], author: str) -> None:
    """The author's own labels, if they lie over someone else's; and otherwise all."""
    own = list(takewhile(lambda each: each["author"] == author, reversed(alike)))
    for each in own or alike:
        log.remove(each)
        # Naming the label column again must not bring the label back.
        if each["upload_id"]:
            log.append(each | {"id": None, "label": UNLABELED})


def follow_moves(entries: pl.DataFrame, rows: pl.DataFrame) -> Amendment:
    """`rows` are sorted by key and time, and have their `new_key` and `new_time`."""
    entry, place = coverage(rows, entries)
    moved = (rows["key"] != rows["new_key"]) | (rows["time"] != rows["new_time"])
    new = rows.select(key="new_key", time="new_time").with_row_index("place").sort("key", "time")
    first = first_of_points(new)
    point = np.empty(len(rows), int)
    point[new["place"].to_numpy()] = first.cumsum() - 1
    altered = np.unique(entry[moved.to_numpy()[place]])
    return _respan(entries, altered, entry, point[place], new.filter(first))


def follow_removal(
    entries: pl.DataFrame, rows: pl.DataFrame, gone: Flags, records: pl.DataFrame
) -> Amendment:
    """Labels go with the rows that they were given to. `records` were in force among `rows`."""
    first = first_of_points(rows)
    point = first.cumsum() - 1
    shown = rows.filter(first).join(records, on=["key", "time"], how="left", maintain_order="left")
    shown_row = shown["row_right"].fill_null(0).to_numpy()
    shown_goes = np.isin(shown_row, rows["row"].to_numpy()[gone])
    entry, place = coverage(rows, entries)
    is_range = entries["first_row"].is_null().to_numpy()[entry]
    given_since = entries["rank"].to_numpy()[entry] > shown_row[point[place]]
    stays = ~gone[place] & ~(is_range & given_since & shown_goes[point[place]])
    # A label set by hand outlives a row that another had replaced, and moves to that one.
    by_hand = (entries["upload_id"].is_null() & (entries["start"] == entries["end"])).to_numpy()
    passes = ~is_range & by_hand[entry] & gone[place] & ~shown_goes[point[place]]
    if passes.any():
        heirs, places = shown_row[point[place[passes]]], entry[passes]
        bounds = (
            entries[name].clone().scatter(places, heirs) for name in ("first_row", "last_row")
        )
        entries, stays = entries.with_columns(bounds), stays | passes
    altered = np.unique(entry[~stays | passes])
    return _respan(entries, altered, entry[stays], point[place[stays]], shown)


def _respan(
    entries: pl.DataFrame, altered: Indices, entry: Indices, point: Indices, points: pl.DataFrame
) -> Amendment:
    """Replaces each altered entry by one for each stretch of the points that it is to cover."""
    ours = np.isin(entry, altered)
    pairs = (
        pl.DataFrame({"entry": entry[ours], "point": point[ours]}).unique().sort("entry", "point")
    )
    pairs = pairs.hstack(points.select("key", "time")[pairs["point"]])
    apart = (pl.col("point").diff() != 1).fill_null(True).cum_sum()
    spans = pairs.group_by(
        pl.struct("entry", "key", apart).rle_id().alias("stretch"), maintain_order=True
    ).agg(pl.first("entry", "key"), start=pl.first("time"), end=pl.last("time"))
    added = entries[spans["entry"]].with_columns(spans.select(SPANS.names()))
    return Amendment(entries["id"].gather(altered).to_list(), as_entries(added, id=None))


def moved_times(rows: pl.DataFrame, asked: pl.DataFrame) -> pl.DataFrame:
    """Where each asked `key` and `time` goes if it moves as the nearest row does.

    `rows` have their `new_key` and `new_time`. A null key stands for any.
    """
    moves = rows.select("key", "time", "new_key", shift=pl.col("new_time") - pl.col("time"))
    moves, asked = moves.sort("time"), asked.with_row_index().sort("time")
    nearest: dict[str, Any] = {"on": "time", "strategy": "nearest", "check_sortedness": False}
    found = asked.join_asof(moves, by="key", **nearest).join_asof(
        moves.select("time", any_shift="shift"), **nearest
    )
    shift = pl.when(pl.col("key").is_null()).then("any_shift").otherwise("shift").fill_null(0)
    return found.sort("index").select(
        key=pl.coalesce("new_key", "key"), time=pl.col("time") + shift
    )
