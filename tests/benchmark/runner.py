"""Times one engine on its jobs. This process only serves the Hub meanwhile."""

from __future__ import annotations

import itertools
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from benchmark.engines import Engine
from benchmark.jobs import Job, Result, Trial
from benchmark.worker import StepFailed, Worker
from localhub import Link, LocalHub
from localhub.blobs import Blob
from localhub.content import Content, Span
from localhub.environment import point_clients_at
from localhub.xet.xorbs import InvalidUpload

# Past this, a warm-up run stands as the measurement: warming cannot matter much.
TOO_SLOW_TO_REPEAT_SECONDS = 15
OUR_LEAST_RUNS = 3
UNLIMITED = 10**9


@dataclass(frozen=True)
class Plan:
    link: Link
    scale: float
    repeats: int
    budget_seconds: float
    spark_settings: dict[str, str]
    output: Path


@dataclass(frozen=True)
class Run:
    seconds: float
    rationed_requests: int
    downloaded_bytes: int
    uploaded_bytes: int


@dataclass
class Measurement:
    warm_up: Run | None = None
    runs: list[Run] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    error: str | None = None

    def median(self, quantity: str) -> float:
        return statistics.median(getattr(run, quantity) for run in self.runs)


def measure(engine: Engine, jobs: list[Job], plan: Plan) -> dict[str, Measurement]:
    """Runs every job once to warm the engine and learn its results, then times each in turn."""
    measurements = {job.name: Measurement() for job in jobs}
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder, LocalHub(plan.link) as hub:
        # Requests are counted rather than refused, and hashes are checked off the clock.
        hub.settings.api_quota = hub.settings.resolve_quota = hub.settings.commit_quota = UNLIMITED
        hub.settings.postpone_checks = True
        point_clients_at(hub, Path(folder) / "home")
        log = plan.output / f"{engine.name}.log"
        with closing(Worker(engine, plan.spark_settings, Path(folder), log)) as worker:
            bench = _Bench(hub, worker, plan)
            for job in jobs:
                measurements[job.name].warm_up = bench.run(job, measurements[job.name], check=True)
            for job in jobs:
                measurement = measurements[job.name]
                _repeat(bench, job, measurement, plan, OUR_LEAST_RUNS if engine.is_ours else 1)
                times = " ".join(f"{run.seconds:.2f}" for run in measurement.runs)
                outcome = f"failed, see {log}: {measurement.error[:200]}" if measurement.error else times
                print(f"{engine.name:11} {job.name:22} {outcome}", flush=True)
    return measurements


def _repeat(bench: _Bench, job: Job, measurement: Measurement, plan: Plan, least_runs: int) -> None:
    runs = measurement.runs
    if measurement.warm_up and measurement.warm_up.seconds > TOO_SLOW_TO_REPEAT_SECONDS and least_runs == 1:
        runs.append(measurement.warm_up)
        return
    while not measurement.error and len(runs) < plan.repeats:
        if len(runs) >= least_runs and sum(run.seconds for run in runs) > plan.budget_seconds:
            return
        if run := bench.run(job, measurement, check=False):
            runs.append(run)


class _Bench:
    def __init__(self, hub: LocalHub, worker: Worker, plan: Plan) -> None:
        self._hub, self._worker, self._plan = hub, worker, plan
        self._numbers: Iterator[int] = itertools.count()
        self._seeds: Iterator[int] = itertools.count()

    def run(self, job: Job, measurement: Measurement, *, check: bool) -> Run | None:
        hub, number = self._hub, next(self._numbers)
        folder = job.data.folder(self._plan.scale, next(self._seeds) if job.fresh_data else 0)
        with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
            trial = Trial(f"{hub.user}/source-{number}", folder, f"{hub.user}/written-{number}", Path(scratch))
            if not job.fresh_data:
                hub.put_files(trial.repo_id, _blobs(folder))
            if job.prepare:
                job.prepare(hub, trial)
            hub.traffic.clear()
            try:
                seconds, result = self._worker.run(job, trial, check=check)
                downloaded = hub.traffic.downloaded("cdn", "resolve_cache")
                run = Run(seconds, hub.traffic.rationed_requests(), downloaded, hub.traffic.uploaded())
                hub.xet.finish_checks()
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
