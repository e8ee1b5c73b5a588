"""Everything else that users call, at a usual size and at ten times that."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.service import Api, deployment
from benchmarks.serving import workloads
from benchmarks.serving.meters import poster, timed
from benchmarks.serving.workloads import FIRST_SECOND, Row

_SIZES = (20_000, 200_000)


def calls(database: str, url: str | None) -> Iterator[Row]:
    figures = defaultdict(list)
    with deployment(url) as processes:
        api = processes.serve()
        workloads.load_series(api, "warm", 2_500)
        workloads.train(api, "warm")
        for rows in _SIZES:
            for what, seconds in (*_of_table(api, rows), *_of_series(api, rows)):
                figures[what].append(f"{1000 * seconds:,.1f}")
        start_up = timed(lambda: processes.run("status", url=api.url), 5)
    for what, millis in figures.items():
        yield f"{what}, {database}", f"{' and '.join(millis)} ms"
    yield f"`anomalyd status`, {database}", f"{1000 * start_up:,.0f} ms"


def _reads(api: Api, path: str, routes: dict[str, str]) -> Iterator[tuple[str, float]]:
    for what, route in routes.items():
        yield what, timed(partial(api.get, path + route), 5)


def _of_table(api: Api, rows: int) -> Iterator[tuple[str, float]]:
    name = f"table-{rows}"
    path, fresh = f"/detectors/{name}", workloads.records(rows // 20, 30, seed=2)
    yield "Upload a table", timed(partial(workloads.load_table, api, name, rows, 30))
    yield "Train on it", timed(partial(workloads.train, api, name))
    csv = {
        "content": fresh.write_csv(),
        "headers": {"Content-Type": "text/csv", "Accept": "text/csv"},
    }
    yield "Score a twentieth as CSV", timed(partial(api.send, "POST", f"{path}/score", **csv), 5)
    with poster(f"{api.url}/v1{path}/score?explain=true") as post:
        yield (
            "Explain one record of 30 columns",
            timed(partial(post, json.dumps(fresh[0].to_dicts())), 50),
        )
    yield from _reads(
        api, path, {"Review queue": "/review", "Drift": "/drift", "Versions": "/versions"}
    )
    label = {"record_id": api.get(f"{path}/review")["items"][0]["record_id"], "label": "normal"}
    yield "Label a record, then load the detector", timed(_label_and_look(api, path, label), 5)


def _of_series(api: Api, rows: int) -> Iterator[tuple[str, float]]:
    name = f"series-{rows}"
    path = f"/detectors/{name}"
    yield "Upload a series", timed(partial(workloads.load_series, api, name, rows))
    yield "Train on that", timed(partial(workloads.train, api, name))
    live = workloads.points(rows, rows + rows // 20).to_dicts()
    yield "Stream a twentieth at once", timed(partial(api.post, f"{path}/stream", live))
    yield from _reads(
        api, path, {"Plot": "/plot", "Review ranges": "/review", "Incidents": "/incidents"}
    )
    label = {"start": FIRST_SECOND, "end": FIRST_SECOND + 50, "label": "normal"}
    yield "Label a range, then load the detector", timed(_label_and_look(api, path, label), 5)


def _label_and_look(api: Api, path: str, label: dict[str, object]) -> Callable[[], object]:
    return lambda: (api.post(f"{path}/labels", {"labels": [label]}), api.get(path))
