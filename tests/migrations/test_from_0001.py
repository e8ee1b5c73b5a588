"""A backup by release 0.1.0 after all kinds of use, beside what that release's API said of it."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import sqlalchemy as sa
from alembic import command

from benchmarks.service import deployment
from models.table.reader import Reader
from store import detectors, snapshot
from store.db import serials
from store.db.connection import Database
from store.db.migration import alembic_config
from store.settings import Settings
from tests.samples import Detector, at, payments

FOLDER = Path(__file__).parents[1] / "fixtures" / "0.1.0"
SAID = json.loads((FOLDER / "lived-in.json").read_text())


def unpack(file):
    file.write_bytes(gzip.decompress((FOLDER / "lived-in.backup.gz").read_bytes()))
    return file


def opened(processes):
    url = processes.environment["ANOMALYD_DATABASE_URL"] or None
    return Database(Settings(home=processes.home, database_url=url).resolve_database_url())


def as_0_1_0_left_it(processes):
    """The deployment's own database, at revision 0001."""
    if not processes.environment["ANOMALYD_DATABASE_URL"]:
        unpack(processes.home / "anomalyd.db")
        return
    source, target, old = (
        Database(f"sqlite:///{unpack(processes.home / 'old.db')}"),
        opened(processes),
        sa.MetaData(),
    )
    with source.read() as reading, target.write() as writing:
        command.upgrade(alembic_config(writing), "0001")
        writing.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        old.reflect(writing, only=lambda name, _: name != "alembic_version")
        for table in old.sorted_tables:
            if rows := reading.execute(table.select()).mappings().all():
                writing.execute(table.insert(), list(map(dict, rows)))
            if table.autoincrement_column is not None:
                serials.raise_to(writing, table.name, serials.last(reading, table.name))
    for each in (source, target):
        each.engine.dispose()


def has_all_of(found, said):
    """Later releases may add fields, at any depth."""
    if isinstance(said, dict):
        return all(has_all_of(found[name], each) for name, each in said.items())
    if isinstance(said, list):
        return len(found) == len(said) and all(map(has_all_of, found, said, strict=True))
    return found == said


def check_whole(api):
    claims, pumps = Detector(api, "claims"), Detector(api, "pumps")
    for detector in (claims, pumps):
        said = SAID[detector.name]
        assert has_all_of([detector.get()], [said[""]])
        for route in set(said) - {"", "/labels", "/review"}:
            assert has_all_of(detector.get(route)["items"], said[route]), route
        names = ("record_id", "series", "start", "end", "source")
        shown = [{name: each[name] for name in names} for each in said["/review"]]
        assert has_all_of(detector.get("/review", limit=10)["items"], shown)
    assert api.get("/jobs")["items"] == SAID["jobs"]

    # The upload of r300 was taken back, yet its label stayed listed.
    in_force = [each for each in SAID["claims"]["/labels"] if each["record_id"] != "r300"]
    assert claims.get("/labels")["items"] == in_force
    ranges = [
        (each["series"], each["start"], each["end"], each["label"], each["author"])
        for each in pumps.get("/labels")["items"]
    ]
    [incident] = [each for each in SAID["pumps"]["/incidents"] if each["label"]]
    assert sorted(ranges) == [
        ("Pump 1", at(40), at(69), "anomaly", "admin"),
        ("Pump 1", at(70), at(89), "normal", "ann (key 1)"),
        ("Pump 1", at(93), at(100), "normal", "ann (key 1)"),
        ("Pump 1", incident["start"], incident["end"], "anomaly", "ann (key 1)"),
        ("Pump 2", at(-40), at(-40), "anomaly", "admin"),
        ("Pump 2", at(30), at(30), "anomaly", "admin"),
    ]
    for series, said in SAID["plots"].items():
        plot = pumps.get("/plot", series=series, buckets=50)
        np.testing.assert_allclose(
            *(np.array(each["scores"], float) for each in (plot, said)), atol=1e-4
        )
        assert plot | {"scores": None} == said | {"scores": None}
    assert (
        claims.post("/records", [{"ref": "new", "amount": 1.5}])["upload_id"]
        > SAID["last_upload_id"]
    )


def test_its_database_opens_whole_even_if_the_migration_is_killed(empty_database):
    with deployment(empty_database) as processes:
        as_0_1_0_left_it(processes)
        for step in ("conversion._count", "conversion.serials.raise_to"):
            script = (
                "import os; from app.cli.main import main;"
                "from migrations.from_0001 import conversion;"
                f"{step} = lambda *_: os.kill(os.getpid(), 9); main()"
            )
            assert (
                subprocess.run(
                    [sys.executable, "-c", script, "migrate"], env=processes.environment
                ).returncode
                == -9
            )
        check_whole(processes.serve("--no-trainer"))


def test_its_backup_is_restored_whole_and_works_on(empty_database):
    with deployment(empty_database) as processes:
        assert processes.run("restore", unpack(processes.home / "backup")).returncode == 0
        check_whole(api := processes.serve("--no-trainer"))

        with (database := opened(processes)).read() as connection:
            claims = snapshot.take(connection, detectors.get(connection, "claims"))
        database.engine.dispose()
        amount = next(each for each in claims.columns if each.name == "amount")
        amounts = pl.concat([Reader(table, [amount]).read(amount) for table in claims.tables])
        found = dict(zip(claims.rows["key"], amounts.gather(claims.rows["position"]), strict=True))
        assert found["r0"] == payments(80)["amount"][0]
        assert found["r2"] == payments(4, seed=2)["amount"][0]
        assert found["r20"] == payments(1, seed=4, fraud=True)["amount"][0]

        pumps = Detector(api, "pumps")
        [running] = pumps.get("/incidents", status="open")["items"]
        pumps.post("/stream", [{"timestamp": at(380), "machine": "Pump 1", "sensor_0": 50}])
        assert pumps.get("/incidents")["items"][0]["points"] == running["points"] + 1
        pumps.request("DELETE", f"/uploads/{SAID['pumps']['/uploads'][-1]['upload_id']}")
        assert pumps.get()["counts"]["records"] == 2 + 141 + 12
