"""The process that trains. It is warm before a job arrives, and can be killed at any moment."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection

_POLL_SECONDS = 0.25
# After a job that took this much more than the libraries do, a fresh process gives it back.
_RETIRE_ABOVE_BYTES = 600 << 20


class Child:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def _replace(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()
        self._start()

    def train(self, job_id: str, attempt: int, still_wanted: Callable[[], bool]) -> str | None:
        """Returns what went wrong, if the attempt crashed. The caller holds `lock`."""
        if not self._process.is_alive():
            self._replace()
        try:
            self._pipe.send((job_id, attempt))
            while not self._pipe.poll(_POLL_SECONDS):
                # A job that has just been published is no longer wanted either.
                if not still_wanted() and not self._pipe.poll(_POLL_SECONDS):
                    self._replace()
                    return None
            crash, retire = self._pipe.recv()
        except EOFError, OSError:
            self._process.join(5)
            crash, retire = _cause_of_death(self._process.exitcode), True
        if retire:
            self._replace()
        return crash


def _cause_of_death(exit_code: int | None) -> str:
    if exit_code == -signal.SIGKILL:
        return "The training process was killed, as happens when memory runs out."
    return f"The training process ended with exit code {exit_code}."


def _serve(pipe: Connection) -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Scoring on the same machine comes first, and networks this small gain nothing from threads.
    os.nice(10)
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Only this process loads torch.
    from trainer.export.graphs import warm_up
    from trainer.worker.attempt import Attempts

    attempts = Attempts()
    if not pipe.poll():
        warm_up()
    at_rest = _peak_bytes()
    while True:
        try:
            job_id, attempt = pipe.recv()
        except EOFError:
            return
        crash = attempts.run(job_id, attempt)
        pipe.send((crash, _peak_bytes() - at_rest > _RETIRE_ABOVE_BYTES))


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024)


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
