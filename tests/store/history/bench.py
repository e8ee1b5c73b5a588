"""The API in this process, with no background work, so that a test decides when each runs."""

import secrets
import threading
from datetime import timedelta

import httpx
import uvicorn

from app.main import build_app
from app.service import Service
from benchmarks.service import ADMIN_KEY, eventually, free_port
from models.options import TrainingOptions
from store import detectors, retention, snapshot, versions
from store.db.backup import copy_all
from store.db.connection import Database
from store.db.migration import upgrade
from store.db.tables import history, now
from store.history import merging
from store.settings import Settings
from trainer.pipeline.run import train

AUTHORS = ["ann", "bob"]
CONTEXT = 3


class Bench:
    def __init__(self, home, new_url):
        self._home, self._new_url = home, new_url
        self._open(self._new_database())
        self.keys = {
            name: self.call("POST", "/keys", {"name": name, "role": "analyst"})["key"]
            for name in AUTHORS
        }

    def _new_database(self):
        home = self._home / secrets.token_hex(4)
        settings = Settings(home=home, database_url=self._new_url(), admin_key=ADMIN_KEY)
        upgrade(database := Database(settings.resolve_database_url()))
        database.engine.dispose()
        return settings

    def _open(self, settings):
        self.service = Service(settings)
        self.database = self.service.database
        self._server = uvicorn.Server(
            uvicorn.Config(
                build_app(self.service),
                port=(port := free_port()),
                lifespan="off",
                log_config=None,
                ws="none",
            )
        )
        self._thread = threading.Thread(target=self._server.run)
        self._thread.start()
        self._client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60)
        eventually(lambda: self._server.started)

    def close(self):
        self._client.close()
        self._server.should_exit = True
        self._thread.join()
        self.database.engine.dispose()

    def request(self, method, path, body=None, author=None, accept="*/*", **params):
        key = self.keys[author] if author else ADMIN_KEY
        headers = {"Authorization": f"Bearer {key}", "Accept": accept}
        params = {name: value for name, value in params.items() if value is not None}
        return self._client.request(method, f"/v1{path}", json=body, params=params, headers=headers)

    def call(self, *arguments, **options):
        reply = self.request(*arguments, **options)
        assert reply.is_success, reply.text
        return reply.content and reply.json()

    def items(self, path, **params):
        """A whole list, in small pages."""
        found, cursor = [], None
        while True:
            page = self.call("GET", path, limit=7, cursor=cursor, **params)
            found, cursor = found + page["items"], page["next_cursor"]
            if not cursor:
                return found

    def detector(self, name):
        with self.database.read() as connection:
            return detectors.get(connection, name)

    def snapshot(self, name):
        with self.database.read() as connection:
            return snapshot.take(connection, detectors.get(connection, name))

    def checkpoint(self, settings, records):
        self.call("POST", "/detectors", {"name": "teacher", **settings})
        self.call("POST", "/detectors/teacher/records", records)
        options = TrainingOptions(dads={"steps": 10, "trees": 4})
        trained = train(self.snapshot("teacher"), options, None, lambda done: None)
        self.call("DELETE", "/detectors/teacher")
        return trained.checkpoint

    def activate(self, name, checkpoint):
        described = {"options": {}, "columns": [], "report": {}, "context_points": CONTEXT}
        with self.database.write() as connection:
            detector = detectors.get(connection, name)
            _, number = versions.add(
                connection,
                detector,
                job_id=secrets.token_hex(),
                clock=0,
                checkpoint=checkpoint,
                **described,
            )
            versions.activate(connection, detector, number, "test")
        self.service.registry.refresh(name)

    def merge(self, name):
        merging.merge(self.database, self.detector(name).id)

    def expire(self, name):
        """Retention, as if all live rows were past their time."""
        with self.database.write() as connection:
            connection.execute(history.update().values(arrived_at=now() - timedelta(days=31)))
        retention.apply(self.database, self.detector(name).id, now())

    def back_up_and_restore(self):
        target = Database((settings := self._new_database()).resolve_database_url())
        copy_all(self.database, target)
        target.engine.dispose()
        self.close()
        self._open(settings)
