"""Made-up data with known anomalies, and shorthands for the API."""

import secrets
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

START = datetime(2024, 3, 1, tzinfo=UTC)
SENSORS = [f"sensor_{index}" for index in range(10)]


def payments(rows, seed=0, fraud=False):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "amount": np.round(random.normal(400 if fraud else 100, 25, rows), 2),
            "items": random.integers(1, 6, rows),
            "balance": 1e6 + random.normal(0, 3, rows),
            "fee": 1e-3 + random.normal(5e-4 if fraud else 0, 1e-4, rows),
            "country": random.choice(["DE", "NA", "FR", "US"], rows),
            "new_card": random.random(rows) < (0.7 if fraud else 0.2),
            "terminal": np.full(rows, 7.0),
        }
    )


def sensors(start, stop, seed=0):
    """Ten noisy waves, one point a minute. A point is the same whichever stretch it is in."""
    minutes = np.arange(start, stop)
    noise = np.random.default_rng(seed).normal(0, 0.2, (stop, len(SENSORS)))[start:]
    waves = 20 + np.sin(minutes[:, None] / (8 + np.arange(len(SENSORS)))) + noise
    return pl.DataFrame(waves, SENSORS).with_columns(
        timestamp=pl.Series([at(each) for each in minutes])
    )


def at(minute):
    return (START + timedelta(minutes=int(minute))).strftime("%Y-%m-%dT%H:%M:%SZ")


def shifted(frame, column, start, stop, by):
    rows = pl.int_range(pl.len())
    return frame.with_columns(pl.col(column) + by * rows.is_between(start, stop, closed="left"))


class Detector:
    """One detector's routes. `request` gives the raw reply; the rest raise on an error."""

    def __init__(self, api, name=None, **settings):
        self.api, self.name = api, name or f"test-{secrets.token_hex(4)}"
        self.path = f"/detectors/{self.name}"
        if name is None:
            api.post("/detectors", {"name": self.name, **settings})

    def request(self, method, route="", **options):
        return self.api.http.request(method, f"/v1{self.path}{route}", **options)

    def get(self, route="", **params):
        return self.api.get(self.path + route, **params)

    def post(self, route, body=None, **params):
        if isinstance(body, pl.DataFrame):
            body = {"records": body.to_dicts()}
        return self.api.post(self.path + route, body, **params)

    def post_text(self, route, text, **params):
        headers = {"Content-Type": "text/csv"}
        return self.request("POST", route, content=text, headers=headers, params=params)

    def patch(self, **settings):
        return self.api.send("PATCH", self.path, json=settings).json()

    def put_threshold(self, **rule):
        return self.api.send("PUT", f"{self.path}/threshold", json=rule).json()

    def label(self, label, *record_ids):
        return self.post(
            "/labels", {"labels": [{"record_id": each, "label": label} for each in record_ids]}
        )

    def train(self, **options):
        job = self.api.train(self.name, **options)
        assert job["status"] == "succeeded", job
        return job

    def scores(self, records, route="/score", **params):
        return column(self.post(route, records, **params), "score")

    def verdicts(self, records, route="/score"):
        return column(self.post(route, records), "is_anomaly")

    def types(self):
        return {each["name"]: (each["type"], each["role"]) for each in self.get()["schema"]}


def column(reply, field):
    return np.array([each[field] for each in reply["results"]], float)


def codes(reply):
    return {each["code"] for each in reply["warnings"]}


def refusal(reply, status=422):
    """The problem's detail."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    return reply.json()["detail"]


def trained_on_payments(api, rows=2_000, **settings):
    detector = Detector(api, **settings)
    detector.post("/records", payments(rows))
    detector.post("/anomalies", payments(12, seed=1, fraud=True))
    detector.train()
    return detector


def trained_on_sensors(api, **settings):
    detector = Detector(api, kind="timeseries", **settings)
    detector.post("/records", shifted(sensors(0, 1_500), "sensor_0", 700, 740, 4))
    detector.post("/labels", {"labels": [{"start": at(700), "end": at(739), "label": "anomaly"}]})
    detector.train()
    return detector
