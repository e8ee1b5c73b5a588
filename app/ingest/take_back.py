"""Take an upload or streamed points back, with their labels and the columns that only they had."""

from typing import Any

import polars as pl
import sqlalchemy as sa

from models.arrays import Flags
from models.history.layout import Layout
from models.history.rows import Origin, whole_spans
from models.settings import DetectorSettings
from models.table.cells import match_names
from models.table.quality import Quality, combined_quality
from store import detectors, incidents, loans, uploads
from store.db.connection import Turn
from store.db.tables import history
from store.detectors import Detector
from store.history import chunks, reading
from store.history.editing import Edit


def take_back_upload(turn: Turn, detector: Detector, upload_id: int) -> None:
    connection = turn.connection
    upload = uploads.get(connection, detector.id, upload_id)
    holding = (
        history.c.last_row >= upload.first_row,
        history.c.first_row < upload.first_row + upload.rows,
    )
    rows = chunks.rows_of(connection, reading.find(connection, detector.id, *holding))
    edit = Edit(connection, detector, whole_spans(rows.filter(upload=upload_id)["key"]))
    others = [each for each in uploads.every(connection, detector.id) if each.id != upload_id]
    _remove(turn, detector, edit, (edit.rows["upload"] == upload_id).to_numpy())
    uploads.delete(connection, upload_id)
    detectors.update(
        connection,
        detector.id,
        quality=combined_quality([Quality(**each.quality) for each in others]) if others else None,
        settings=_undo_settings(connection, detector.settings, upload, others).model_dump(),
    )


def take_back_streamed(
    turn: Turn, detector: Detector, series: str | None, span: tuple[int, int]
) -> int:
    """Of one series, or of all. Returns how many points went."""
    edit = Edit(
        turn.connection, detector, None if series is None else whole_spans(pl.Series([series]))
    )
    gone = (
        (edit.rows["origin"] == Origin.STREAMED) & edit.rows["time"].is_between(*span)
    ).to_numpy()
    _remove(turn, detector, edit, gone)
    return int(gone.sum())


def _remove(turn: Turn, detector: Detector, edit: Edit, gone: Flags) -> None:
    plan = edit.removing(gone)
    emptied = incidents.without_points(turn.connection, detector.id, edit.rows, gone)
    shortened = edit.rows["key"].filter(gone).unique().to_list() if detector.kind.has_series else []
    left = {each.name: each.points for each in plan.extents}
    ended = [name for name in shortened if not left[name]]
    emptied += [
        each.id for each in incidents.open_silences(turn.connection, detector.id, ended) if each.id
    ]
    layouts = reading.layouts(turn.connection, detector.id, without=set(plan.dropped))
    layouts += [
        Layout.parse(text)
        for text in {each.layout for each in plan.added if each.origin != Origin.KEPT}
    ]
    names = [column.name for column in detector.inferred]
    kept = {name for layout in layouts for name in match_names(names, layout.columns)}
    # The active version still needs to know what names a row.
    if detector.active_version:
        kept |= {each.name for each in detector.columns if each.role in detector.kind.key_roles}
    connection = turn.write()
    plan.write(connection, detector.id)
    incidents.delete(connection, emptied)
    loans.forget(connection, detector.id, shortened)
    detectors.update(
        connection, detector.id, inferred=[each for each in detector.inferred if each.name in kept]
    )


def _undo_settings(
    connection: sa.Connection,
    settings: DetectorSettings,
    upload: sa.Row[Any],
    others: list[sa.Row[Any]],
) -> DetectorSettings:
    """If the upload named another label column, it is as if it never had."""
    if not (named := upload.label_column):
        return settings
    before = upload.settings_before

    def undone(state: dict[str, Any]) -> dict[str, Any]:
        ignored = [
            each for each in state["ignore_columns"] if each not in (before["label_column"], named)
        ]
        ignored += [named] * (named in before["ignore_columns"])
        current = (
            before["label_column"] if state["label_column"] == named else state["label_column"]
        )
        # An earlier label column stays ignored while another one is in its place.
        ignored += [each for each in [before["label_column"]] if each and each != current]
        return {"label_column": current, "ignore_columns": ignored}

    for later in (each for each in others if each.first_row > upload.first_row):
        if later.label_column:
            uploads.update(connection, later.id, settings_before=undone(later.settings_before))
            break
        if match_names([named], later.columns):
            # It relied on the new column, so the change is its own now.
            uploads.update(connection, later.id, label_column=named, settings_before=before)
            return settings
    return settings.model_copy(update=undone(settings.model_dump()))
