"""Real trainers, killed and frozen."""

import os
import signal
import time
from contextlib import suppress

import psutil

from benchmarks.service import deployment, eventually
from tests.samples import Detector, codes, payments

SLOW = {"dads": {"steps": 1_000}}


def ready_to_train(api):
    detector = Detector(api)
    detector.post("/records", payments(300))
    detector.post("/anomalies", payments(5, seed=1, fraud=True))
    return detector


def under_way(api, job, since=None):
    """The job, once an attempt other than `since` has made progress."""

    def check():
        found = api.get(f"/jobs/{job['id']}")
        return found if found["progress"] > 0 and found["started_at"] != since else None

    return eventually(check, seconds=120)


def training_child(trainer):
    for child in psutil.Process(trainer.pid).children():
        with suppress(psutil.NoSuchProcess):
            if "spawn_main" in " ".join(child.cmdline()):
                return child
    return None


def test_a_job_outlives_its_trainer_and_an_upload_outlives_the_api(empty_database):
    with deployment(empty_database) as processes:
        api = processes.serve("--no-trainer")
        name = ready_to_train(api).name
        processes.processes[0].kill()
        api = processes.serve("--no-trainer")
        detector = Detector(api, name)
        assert detector.get()["counts"]["records"] == 305

        job = detector.post("/jobs", SLOW)
        assert codes(job) == {"no_trainer"}
        first = processes.start("trainer")
        started = under_way(api, job)["started_at"]
        child = training_child(first)
        first.kill()
        killed = time.monotonic()
        processes.start("trainer")
        eventually(lambda: api.get(f"/jobs/{job['id']}")["started_at"] != started)
        assert time.monotonic() - killed < 30
        assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE

        under_way(api, job, since=started)
        detector.post("/records", payments(100, seed=2))
        assert api.wait_for(job)["version"] == 1
        [version] = detector.get("/versions")["items"]
        assert version["report"]["records"] == 305


def test_a_frozen_trainer_that_wakes_publishes_nothing(postgres):
    with deployment(postgres.new_database(), trainer_timeout=3) as processes:
        api = processes.serve("--no-trainer")
        detector, frozen = ready_to_train(api), processes.start("trainer")
        job = detector.post("/jobs", SLOW)
        under_way(api, job)
        os.killpg(frozen.pid, signal.SIGSTOP)
        other = processes.start("trainer")
        assert api.wait_for(job)["version"] == 1
        other.terminate()
        os.killpg(frozen.pid, signal.SIGCONT)
        assert detector.train()["version"] == 2


def test_a_job_that_keeps_crashing_fails_with_its_reason():
    with deployment() as processes:
        api = processes.serve("--no-trainer")
        detector, trainer = ready_to_train(api), processes.start("trainer")
        job = detector.post("/jobs")

        def crash_it():
            found = api.get(f"/jobs/{job['id']}")
            if found["status"] == "running" and (child := training_child(trainer)):
                child.kill()
            return found if found["status"] == "failed" else None

        assert "crashed 5 times. The training process was killed" in eventually(crash_it)["error"]
        assert detector.train()["version"] == 1
