"""Ways to load a server and to read what it cost."""

import http.client
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks.service import ADMIN_KEY

HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {ADMIN_KEY}"}

_WRK_SCRIPT = """
local requests, turn = {{}}, 0
function init()
  for body in io.lines("{bodies}") do
    requests[#requests + 1] = wrk.format("POST", nil, nil, body)
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(summary, latency)
  local failed = summary.errors.status + summary.errors.timeout
  print(string.format("RESULT %d %d %d", summary.requests, latency:percentile(99), failed))
end
"""


@dataclass(frozen=True)
class Load:
    cpu_micros: float
    per_second: float
    p99_millis: float


def cpu_seconds(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def memory_mib(pid: int, field: str = "VmRSS") -> int:
    """`VmHWM` is the peak."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) >> 10


def under_wrk(url: str, pid: int, bodies: list[str], seconds: int) -> Load:
    """Eight connections, taking the bodies in turn."""
    with NamedTemporaryFile("w") as lines, NamedTemporaryFile("w") as script:
        print(*bodies, sep="\n", file=lines, flush=True)
        print(_WRK_SCRIPT.format(bodies=lines.name), file=script, flush=True)
        headers = [f"--header={name}: {value}" for name, value in HEADERS.items()]
        command = ["wrk", "-t1", "-c8", f"-d{seconds}s", *headers, "-s", script.name, url]
        before = cpu_seconds(pid)
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        spent = cpu_seconds(pid) - before
    requests, p99, failed = map(int, output.split("RESULT")[1].split())
    if failed:
        raise RuntimeError(f"{failed} requests to {url} failed")
    return Load(1e6 * spent / requests, requests / seconds, p99 / 1000)


@contextmanager
def poster(url: str) -> Iterator[Callable[[str], None]]:
    """Posts JSON over one connection, at less cost than httpx."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)

    def post(body: str) -> None:
        connection.request("POST", f"{parts.path}?{parts.query}", body.encode(), HEADERS)
        reply = connection.getresponse()
        if (content := reply.read()) and reply.status >= 300:
            raise RuntimeError(content)

    try:
        yield post
    finally:
        connection.close()


def latencies_at(rate: int, url: str, bodies: list[str], stop: threading.Event) -> np.ndarray:
    """Milliseconds from when each request was due, so a stall counts for all that it delays."""
    latencies: list[float] = []
    with poster(url) as post:
        started = time.perf_counter()
        while not stop.is_set():
            due = started + len(latencies) / rate
            time.sleep(max(0, due - time.perf_counter()))
            post(bodies[len(latencies) % len(bodies)])
            latencies.append(time.perf_counter() - due)
    return 1000 * np.array(latencies)


def timed(call: Callable[[], object], repeats: int = 1) -> float:
    """The median, in seconds."""
    spans = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        spans.append(time.perf_counter() - started)
    return float(np.median(spans))


@contextmanager
def peak_of_children(pid: int) -> Iterator[list[int]]:
    """Gives a list that holds the highest MiB so far. A child may end before the block does."""
    peak, stop = [0], threading.Event()

    def watch() -> None:
        while not stop.wait(0.1):
            with suppress(psutil.Error, OSError, IndexError):
                children = psutil.Process(pid).children()
                peak[0] = max([*peak, *(memory_mib(child.pid, "VmHWM") for child in children)])

    threading.Thread(target=watch).start()
    try:
        yield peak
    finally:
        stop.set()
