"""Background work that outlasts a database outage."""

import logging
import threading
from collections.abc import Callable

import sqlalchemy as sa
from tenacity import retry, retry_if_exception_type, wait_fixed

from store.db.connection import Database, Unavailable

log = logging.getLogger("anomalyd.background")


def repeat(task: Callable[[], None], seconds: float, stopping: threading.Event) -> threading.Thread:
    """Run the task now and after each pause, in a thread. An outage is logged once."""

    def loop() -> None:
        down = False
        while True:
            try:
                task()
                down = False
            except Unavailable:
                if not down:
                    log.warning("the database is unavailable; retrying")
                down = True
            except Exception:
                log.exception("a background task failed")
            if stopping.wait(seconds):
                return

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    return thread


@retry(retry=retry_if_exception_type(Unavailable), wait=wait_fixed(1))
def write_patiently[Result](database: Database, work: Callable[[sa.Connection], Result]) -> Result:
    """Try the transaction until the database takes it. It must be safe to run twice."""
    with database.write() as connection:
        return work(connection)
