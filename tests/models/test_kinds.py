"""The contracts of a detector kind, for training and for scoring. Every kind takes every test."""

import numpy as np
import polars as pl
import pytest

from models.checkpoint import archive
from models.kinds import KINDS
from models.options import TrainingOptions
from models.snapshot import Snapshot
from models.table.batch import read_batch
from models.table.cells import Chunk, Table
from models.table.column_types import extend_schema
from models.table.reader import Reader
from tests.samples import payments, sensors, shifted
from trainer.pipeline.run import train

ROWS, LABELED = 600, slice(300, 320)
# For each kind: rows from `start` to `stop`, a column, and a shift that makes it anomalous.
SAMPLES = {
    "tabular": (lambda start, stop: payments(stop)[start:], "amount", 400),
    "timeseries": (sensors, "sensor_0", 8),
}
BRIEF = TrainingOptions(dads={"steps": 60}, series={"encoder_steps": 5, "agent_steps": 100})


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return KINDS[request.param]


def rows(kind, start, stop, odd):
    make, column, shift = SAMPLES[kind.name]
    return Table([Chunk(shifted(make(start, stop), column, odd.start, odd.stop, shift))])


@pytest.fixture(scope="module")
def snapshot(kind):
    table = rows(kind, 0, ROWS, LABELED)
    columns = kind.columns(extend_schema([], table), kind.settings({}))
    keys = kind.read_keys(Reader(table, columns))
    keys = pl.DataFrame({"record_id": map(str, range(ROWS))}) if keys is None else keys
    position = pl.int_range(ROWS)
    label = position.is_between(LABELED.start, LABELED.stop, closed="left").cast(pl.Int8)
    listed = keys.with_columns(
        position=position, label=label, label_id=1, upload_id=1, alerted=False
    )
    return Snapshot(kind.name, columns, [table], listed, set())


@pytest.fixture(scope="module")
def trained(snapshot):
    return train(snapshot, BRIEF, None, lambda done: None)


def score(kind, model, stop=ROWS + 100, **options):
    table = rows(kind, ROWS, stop, odd=slice(50, 51))
    return model.score(
        read_batch(table, model.manifest.columns, model.manifest.features), **options
    )


def test_a_job_gives_a_model_of_its_kind_with_a_report_and_finds(kind, trained):
    assert type(trained.model) is kind.model
    assert (trained.report.records, trained.report.labeled_anomalies) == (ROWS, 20)
    assert trained.to_review
    assert trained.objection is None


def test_a_seed_repeats_the_checkpoint(snapshot, trained):
    assert train(snapshot, BRIEF, None, lambda done: None).checkpoint == trained.checkpoint


def test_an_anomaly_scores_highest_and_is_explained(kind, trained):
    scored = score(kind, trained.model, explain=True)
    assert np.nanargmax(scored.scores) == 50
    assert trained.model.manifest.thresholds.auto <= scored.scores[50] <= 1
    assert scored.explanations[50].reasons[0].column == SAMPLES[kind.name][1]
    assert [why is None for why in scored.explanations] == np.isnan(scored.scores).tolist()


def test_a_loaded_checkpoint_scores_alike(kind, trained):
    loaded = archive.load(trained.checkpoint)
    np.testing.assert_array_equal(score(kind, loaded).scores, score(kind, trained.model).scores)


def test_later_rows_change_no_score(kind, trained):
    batch = read_batch(
        rows(kind, ROWS, ROWS + 100, slice(50, 51)).take(range(60)),
        trained.model.manifest.columns,
        trained.model.manifest.features,
    )
    np.testing.assert_allclose(
        trained.model.score(batch).scores, score(kind, trained.model).scores[:60], atol=1e-6
    )


def test_no_rows_get_no_scores(kind, trained):
    scored = score(kind, trained.model, stop=ROWS, explain=True)
    assert (len(scored.scores), scored.explanations) == (0, [])
