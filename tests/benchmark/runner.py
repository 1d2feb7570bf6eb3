"""Times one engine on its jobs. This process only serves the Hub meanwhile."""

from __future__ import annotations

import itertools
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from benchmark.data import data_files
from benchmark.engines import Engine
from benchmark.jobs import Job, Result, Trial
from benchmark.worker import StepFailed, Worker
from localhub import Link, LocalHub
from localhub.blobs import Blob
from localhub.content import Content, Span
from localhub.environment import point_clients_at
from localhub.xet.xorbs import InvalidUpload

# Past this, a first run stands as the measurement: warming cannot matter much.
TOO_SLOW_TO_REPEAT_SECONDS = 15
TOO_SLOW_TO_REPEAT_WITHOUT_JVM_SECONDS = 3
# A few quick jobs do not warm a JVM, so they are run again, up to these limits.
WARM_UP_SECONDS = 20
MOST_EXTRA_WARM_UPS = 2
UNLIMITED = 10**9


@dataclass(frozen=True)
class Plan:
    link: Link
    scale: float
    repeats: int
    budget_seconds: float
    spark_settings: dict[str, str]
    output: Path
    # The cap on all connections together. None leaves it to each job, and 0 lifts it.
    gigabits: float | None = None

    def gigabits_for(self, job: Job) -> float | None:
        return job.gigabits if self.gigabits is None else self.gigabits


@dataclass(frozen=True)
class Run:
    seconds: float
    rationed_requests: int
    downloaded_bytes: int
    uploaded_bytes: int
    # Only in results.json. The Hub shares the engine's cores, which the real one would not.
    hub_cpu_seconds: float


@dataclass
class Measurement:
    warm_up: Run | None = None
    runs: list[Run] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    memory: tuple[int, int] | None = None
    error: str | None = None

    def median(self, quantity: str) -> float:
        return statistics.median(getattr(run, quantity) for run in self.runs)


def measure(engine: Engine, jobs: list[Job], plan: Plan) -> dict[str, Measurement]:
    """Runs every job once to warm the engine and learn its results, then times each in turn."""
    measurements = {job.name: Measurement() for job in jobs}
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder, LocalHub() as hub:
        point_clients_at(hub, Path(folder) / "home")
        log = plan.output / f"{engine.name}.log"
        with closing(Worker(engine, plan.spark_settings, Path(folder), log)) as worker:
            bench = _Bench(hub, worker, plan)
            _warm_up(bench, jobs, measurements)
            for job in jobs:
                measurement = measurements[job.name]
                # The first warm-up pays for the engine's start, and a check does more work than the job.
                may_skip = job is not jobs[0] and not (engine.is_ours and engine.name in job.checks)
                _repeat(bench, job, measurement, plan, engine, may_skip)
                times = " ".join(f"{run.seconds:.2f}" for run in measurement.runs)
                outcome = f"failed, see {log}: {measurement.error[:200]}" if measurement.error else times
                print(f"{engine.name:11} {job.name:22} {outcome}", flush=True)
    return measurements


def _warm_up(bench: _Bench, jobs: list[Job], measurements: dict[str, Measurement]) -> None:
    for job in jobs:
        measurements[job.name].warm_up = bench.run(job, measurements[job.name], check=True)
    seconds = sum(each.warm_up.seconds for each in measurements.values() if each.warm_up)
    for job in jobs * MOST_EXTRA_WARM_UPS:
        if seconds < WARM_UP_SECONDS and (run := bench.run(job, measurements[job.name], check=False)):
            seconds += run.seconds


def _repeat(bench: _Bench, job: Job, measurement: Measurement, plan: Plan, engine: Engine, may_skip: bool) -> None:
    runs = measurement.runs
    too_slow = TOO_SLOW_TO_REPEAT_SECONDS if engine.has_jvm else TOO_SLOW_TO_REPEAT_WITHOUT_JVM_SECONDS
    if may_skip and measurement.warm_up and measurement.warm_up.seconds > too_slow:
        runs.append(measurement.warm_up)
        return
    while len(runs) < plan.repeats:
        if len(runs) >= job.least_runs and sum(run.seconds for run in runs) > plan.budget_seconds:
            return
        run = bench.run(job, measurement, check=False)
        if run is None:
            return
        runs.append(run)


class _Bench:
    def __init__(self, hub: LocalHub, worker: Worker, plan: Plan) -> None:
        self._hub, self._worker, self._plan = hub, worker, plan
        self._numbers: Iterator[int] = itertools.count()
        self._seeds: dict[str, Iterator[int]] = defaultdict(itertools.count)

    def run(self, job: Job, measurement: Measurement, *, check: bool) -> Run | None:
        """Gives nothing if the job fails, or has failed before."""
        if measurement.error:
            return None
        hub, number = self._hub, next(self._numbers)
        hub.reset()
        gigabits = self._plan.gigabits_for(job)
        hub.link = self._plan.link.capped(gigabits * 1e9 / 8) if gigabits else self._plan.link
        # Requests are counted rather than refused, and hashes are checked off the clock.
        hub.settings.api_quota = hub.settings.resolve_quota = hub.settings.commit_quota = UNLIMITED
        hub.settings.postpone_checks = True
        folder = job.data.folder(self._plan.scale, next(self._seeds[job.data.name]) if job.fresh_data else 0)
        # No engine should wait for the disk because it happens to be the first to need a file.
        for path in data_files(folder):
            path.read_bytes()
        with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
            trial = Trial(f"{hub.user}/source-{number}", folder, f"{hub.user}/written-{number}", Path(scratch))
            if job.reads_repo:
                hub.put_files(trial.repo_id, _blobs(folder))
            if job.prepare:
                job.prepare(hub, trial)
            try:
                if job.times_second_run:
                    self._worker.run(job, trial, check=False)
                hub.traffic.clear()
                cpu_before = time.process_time()
                seconds, result, memory = self._worker.run(job, trial, check=check)
                hub_cpu = time.process_time() - cpu_before
                downloaded = hub.traffic.downloaded("cdn", "resolve_cache")
                run = Run(seconds, hub.traffic.rationed_requests(), downloaded, hub.traffic.uploaded(), hub_cpu)
                hub.xet.finish_checks()
                measurement.memory = memory
                measurement.results.append({**(result or {}), **(job.outcome(hub, trial) if job.outcome else {})})
                return run
            except (StepFailed, InvalidUpload, RuntimeError) as error:
                measurement.error = str(error)
                return None


@cache
def _blobs(folder: Path) -> dict[str, Blob]:
    """Hashed once, and served from where they lie."""
    return {
        path.relative_to(folder).as_posix(): Blob.of(Content([Span(str(path), 0, path.stat().st_size)]))
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
