import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from store.db.connection import Database
from store.db.migration import upgrade

STARTERS = 3


def upgrade_together(url, barrier):
    barrier.wait()
    upgrade(Database(url))


def test_processes_that_start_at_once_share_a_new_database(tmp_path):
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(STARTERS, context) as pool:
        for attempt in range(8):
            url, barrier = f"sqlite:///{tmp_path}/{attempt}.db", manager.Barrier(STARTERS)
            started = [pool.submit(upgrade_together, url, barrier) for _ in range(STARTERS)]
            assert [each.exception() for each in started] == [None] * STARTERS
