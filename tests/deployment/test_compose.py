"""The compose file's own commands, settings and health checks, run as local processes."""

import os
import shutil
import subprocess
from pathlib import Path
from string import Template

import pytest
import yaml

from benchmarks.service import Api, deployment, eventually, free_port
from tests.samples import trained_on_payments

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


@pytest.fixture
def secrets(tmp_path):
    subprocess.run(["make", "-s", "-f", ROOT / "Makefile", ".env"], cwd=tmp_path, check=True)
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    return dict(line.split("=") for line in (tmp_path / ".env").read_text().split())


class Interpolation(Template):
    braceidpattern = r"\w+:\?[^}]*"


def test_the_file_is_valid_and_has_no_default_secrets(secrets):
    if not shutil.which("docker-compose") and not os.environ.get("CI"):
        pytest.skip("docker-compose is not installed")
    command = ["docker-compose", "--env-file", os.devnull, "config", "--quiet"]
    environment = {"PATH": os.environ["PATH"]}
    subprocess.run(command, cwd=ROOT, env=environment | secrets, check=True)
    assert (
        b"make .env"
        in subprocess.run(command, cwd=ROOT, env=environment, capture_output=True).stderr
    )


def test_its_services_do_the_main_job(postgres, secrets):
    def settings(service):
        required = {f"{name}:?run make .env": value for name, value in secrets.items()}
        written = SERVICES[service]["environment"].items()
        return {
            name: Interpolation(value)
            .substitute(required)
            .replace("@db:5432", f"@127.0.0.1:{postgres.port}")
            for name, value in written
        }

    user, password, name = (
        settings("db")[f"POSTGRES_{each}"] for each in ("USER", "PASSWORD", "DB")
    )
    postgres.execute(f"CREATE USER {user} PASSWORD '{password}'")
    postgres.execute(f"CREATE DATABASE {name} OWNER {user}")
    port = str(free_port())
    local = {"0.0.0.0": "127.0.0.1", "8000": port}
    with deployment(admin_key="", url=f"http://127.0.0.1:{port}") as processes:
        base = processes.environment
        for service in ("api", "trainer", "trainer"):
            processes.environment = base | settings(service)
            processes.start(*(local.get(each, each) for each in SERVICES[service]["command"]))
        for service in ("api", "trainer"):
            _, program, *check = SERVICES[service]["healthcheck"]["test"]
            assert program == "anomalyd"
            eventually(lambda check=check: processes.run(*check).returncode == 0)
        processes.apis.append(api := Api(base["ANOMALYD_URL"], secrets["ANOMALYD_ADMIN_KEY"]))
        assert trained_on_payments(api, rows=200).get()["active_version"] == 1
        eventually(lambda: api.http.get("/readyz").json()["trainers"] == 2)
