"""What a release stored opens whole in this one."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from alembic import command

from benchmarks.service import deployment
from models.checkpoint import archive
from store.db.connection import Database
from store.db.migration import alembic_config, upgrade
from store.settings import Settings
from tests.samples import Detector, column

RELEASES = sorted(
    each.parent for each in Path(__file__).parents[1].glob("fixtures/*/expected.json")
)


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_release_s_database_and_checkpoints_open(release, empty_database):
    for kind in ("tabular", "timeseries"):
        assert archive.load((release / f"{kind}.zip").read_bytes()).manifest.kind == kind
    with deployment(empty_database) as processes:
        (processes.home / "anomalyd.db").write_bytes(
            gzip.decompress((release / "anomalyd.db.gz").read_bytes())
        )
        if empty_database:
            assert processes.run("restore", "anomalyd.db").returncode == 0
        api = processes.serve("--no-trainer")
        for name, expected in json.loads((release / "expected.json").read_text()).items():
            detector = Detector(api, name)
            assert detector.get()["counts"] == expected["counts"]
            reply = detector.post("/score", expected["records"])
            np.testing.assert_allclose(
                column(reply, "score"), np.array(expected["scores"], float), atol=1e-4
            )
            assert reply["threshold"] == pytest.approx(expected["threshold"])
            assert all(
                detector.get(route)["items"]
                for route in ("/labels", "/uploads", "/versions", "/review")
            )
        assert detector.get("/incidents")["items"]
        assert np.isfinite(detector.scores(expected["records"], "/stream")).all()


def test_the_migrations_build_the_tables_that_the_code_expects(empty_database, tmp_path):
    database = Database(Settings(home=tmp_path, database_url=empty_database).resolve_database_url())
    upgrade(database)
    with database.write() as connection:
        command.check(alembic_config(connection))
        assert connection.exec_driver_sql("SELECT count(*) FROM detectors").scalar() == 0
    database.engine.dispose()
