import os
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.postgres import find_programs, running_postgres
from benchmarks.service import deployment
from store.db.connection import Database
from store.settings import Settings
from tests.samples import trained_on_payments

# Before torch loads. Its idle threads spin, and would starve the other tests' processes.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATABASES = ["sqlite", "postgresql"]


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public benchmark data is not here")
    return folder


@pytest.fixture(scope="session")
def postgres():
    if not find_programs() and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    with running_postgres() as server:
        yield server


def _serving(database_url):
    with deployment(database_url, max_body_mb=16, log_level="DEBUG") as processes:
        processes.serve()
        yield processes
        assert processes.errors() == []


@pytest.fixture(scope="session")
def on_sqlite():
    yield from _serving(None)


@pytest.fixture(scope="session")
def on_postgresql(postgres):
    yield from _serving(postgres.new_database())


@pytest.fixture(scope="session")
def api(on_sqlite):
    return on_sqlite.apis[0]


@pytest.fixture(params=DATABASES)
def each_service(request):
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture
def each_api(each_service):
    return each_service.apis[0]


@pytest.fixture(params=DATABASES)
def empty_database(request):
    """A URL, or None for the default SQLite file."""
    return request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else None


@pytest.fixture(scope="session")
def fraud(api):
    """A trained detector that tests score with, and do not change."""
    return trained_on_payments(api, rows=6_000)


@pytest.fixture
def database(each_service):
    url = each_service.environment["ANOMALYD_DATABASE_URL"]
    opened = Database(
        Settings(home=each_service.home, database_url=url or None).resolve_database_url()
    )
    yield opened
    opened.engine.dispose()
