import json
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.service import ADMIN_KEY, Api, deployment, eventually
from tests.samples import Detector, payments, refusal, trained_on_payments

ROLES = ["score", "analyst", "admin"]


def least_role(method, path):
    if method != "delete" and path.endswith(("/score", "/stream", "/me", "/metrics")):
        return "score"
    is_deleting_a_detector = (method, path) == ("delete", "/v1/detectors/{name}")
    return (
        "admin"
        if is_deleting_a_detector or path.startswith(("/v1/keys", "/v1/webhooks"))
        else "analyst"
    )


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_every_route_against_every_role(api):
    keys = {role: api.post("/keys", {"name": role, "role": role})["key"] for role in ROLES}
    paths = api.http.get("/openapi.json").json()["paths"]
    routes = [
        (method, path)
        for path in paths
        for method in paths[path]
        if path not in ("/healthz", "/readyz")
    ]
    assert len(routes) > 35
    for method, path in routes:
        url = re.sub(r"\{\w+\}", "987654", path)
        for headers in ({"Authorization": ""}, bearer("ad_wrong"), {"Authorization": ADMIN_KEY}):
            refusal(api.http.request(method, url, headers=headers), 401)
        for role, key in keys.items():
            status = api.http.request(method, url, headers=bearer(key)).status_code
            allowed = ROLES.index(role) >= ROLES.index(least_role(method, path))
            assert status not in (401, 403, 500) if allowed else status == 403, (method, path, role)


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/docs", "/"])
def test_open_pages_need_no_key_and_nothing_from_outside(api, path):
    reply = api.http.get(path, headers={"Authorization": ""})
    assert reply.status_code == 200
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", reply.text)


def test_changes_name_the_key_that_made_them(api):
    detector = trained_on_payments(api, rows=200)
    made = api.post("/keys", {"name": "night shift", "role": "analyst"})
    assert all("key" not in each for each in api.get("/keys")["items"])
    theirs = Detector(Api(api.url, made["key"]), detector.name)
    with theirs.api.http:
        theirs.put_threshold(value=0.7)
        theirs.post("/versions/1/activate")
        theirs.label("normal", theirs.get("/review")["items"][0]["record_id"])
        refusal(theirs.request("PATCH", json={"keep_versions": 1}), 403)
    author = f"night shift (key {made['id']})"
    changes = [
        (each["action"], each["author"]) for each in detector.get("/audit", limit=3)["items"]
    ]
    assert changes == [
        (action, author) for action in ("labels.changed", "version.activated", "threshold.changed")
    ]


def test_two_workers_share_keys_metrics_and_drift_and_log_no_secrets(postgres):
    with deployment(postgres.new_database()) as processes:
        api = processes.serve("--workers", "2")
        detector = trained_on_payments(api, rows=200)
        made = api.post("/keys", {"name": "till", "role": "score"})
        record = payments(1).to_dicts()[0]

        def score(**changed):
            headers = bearer(made["key"]) | {"Connection": "close", "X-Request-Id": "trace-1"}
            return detector.request("POST", "/score", json=[record | changed], headers=headers)

        assert [score().status_code for _ in range(60)] == [200] * 60
        families = text_string_to_metric_families(api.http.get("/metrics").text)
        samples = {each.name: each.value for family in families for each in family.samples}
        assert all(name.startswith("anomalyd_") for name in samples)
        assert (samples["anomalyd_scored_records_total"], samples["anomalyd_trainers"]) == (60, 1)
        eventually(lambda: detector.get("/drift")["records"] == 60, seconds=5)

        assert score(amount="a private value").headers["X-Request-Id"] == "trace-1"
        api.send("DELETE", f"/keys/{made['id']}")
        eventually(lambda: all(score().status_code == 401 for _ in range(20)), seconds=5)
        logs = processes.logs()
    assert any(json.loads(line).get("request_id") == "trace-1" for line in logs.splitlines())
    assert not any(secret in logs for secret in (made["key"], ADMIN_KEY, "a private value"))
