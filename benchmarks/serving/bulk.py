"""Large uploads, and a job on a million rows."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import psutil

from benchmarks.service import deployment
from benchmarks.serving import workloads
from benchmarks.serving.meters import memory_mib, timed
from benchmarks.serving.workloads import Row


def uploads(database: str, url: str | None) -> Iterator[Row]:
    forms = {
        "CSV": ("csv", {}),
        "CSV with decimal commas": ("csv", {"separator": ";", "decimal_comma": True}),
        "Parquet": ("parquet", {}),
    }
    for index, (form, (extension, options)) in enumerate(forms.items()):
        with deployment(url) as processes:
            api, figures = processes.serve("--no-trainer"), []
            for rows in (100_000, 1_000_000):
                name, file = f"upload-{index}-{rows}", processes.home / f"table.{extension}"
                getattr(workloads.records(rows, 20, seed=1), f"write_{extension}")(file, **options)
                api.post("/detectors", {"name": name})
                seconds = timed(partial(api.post_file, f"/detectors/{name}/records", file))
                figures.append(f"{rows:,} rows ({file.stat().st_size >> 20} MiB) {seconds:.2f} s")
            peak = memory_mib(processes.processes[0].pid, "VmHWM")
        yield f"Upload of 20 columns, {form}, {database}", f"{'; '.join(figures)}; peak {peak} MiB"


def large_job() -> Iterator[Row]:
    with deployment() as processes:
        api, trainer = (
            processes.serve("--no-trainer"),
            psutil.Process(processes.start("trainer").pid),
        )
        workloads.load_table(api, "warm", 500, 30)
        workloads.train(api, "warm")
        workloads.load_table(api, "large", 1_000_000, 30)
        peaks = [0]

        def note_peak(_: object) -> None:
            with suppress(psutil.Error, OSError, IndexError):
                peaks.append(
                    sum(memory_mib(each.pid, "VmHWM") for each in (trainer, *trainer.children()))
                )

        started = time.perf_counter()
        job = api.wait_for(api.post("/detectors/large/jobs"), note_peak)
        seconds = time.perf_counter() - started
    yield (
        "A job on 1,000,000 rows of 30 columns",
        f"{job['status']} in {seconds:.0f} s; trainer's peak {max(peaks):,} MiB",
    )
