"""Turns measurements into plain data: medians, agreement and targets. It is saved as JSON."""

from __future__ import annotations

import os
import platform
from dataclasses import asdict, fields
from importlib.metadata import version
from typing import Any

from benchmark.data import data_files
from benchmark.engines import ENGINES
from benchmark.jobs import Job
from benchmark.runner import Measurement, Plan, Run
from benchmark.targets import strictest


def describe_setup(plan: Plan) -> dict[str, Any]:
    return {
        "machine": f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}",
        "versions": {name: version(name) for name in ("pyspark", "datasets", "huggingface_hub", "hf_xet")},
        "link": asdict(plan.link),
        "scale": plan.scale,
        "spark": plan.spark_settings,
    }


def describe_job(job: Job, measurements: dict[str, Measurement], plan: Plan) -> dict[str, Any]:
    folder = job.data.folder(plan.scale)
    engines = {name: _describe_engine(measurement) for name, measurement in measurements.items()}
    seconds = {name: engine["seconds"] for name, engine in engines.items() if "seconds" in engine}
    allowed_seconds = strictest(list(job.targets), seconds)
    allowed_bytes = job.allowed_bytes(folder) if job.allowed_bytes else None
    ours = [engine for name, engine in engines.items() if ENGINES[name].is_ours]
    return {
        "name": job.name,
        "title": job.title,
        "data_bytes": sum(path.stat().st_size for path in data_files(folder)),
        "gigabits": plan.gigabits_for(job),
        "engines": engines,
        "disagreements": disagreements(measurements),
        "allowed_seconds": allowed_seconds,
        "fast_enough": _within(ours, "seconds", allowed_seconds),
        "allowed_bytes": allowed_bytes,
        "lean_enough": _within(ours, job.limited, allowed_bytes),
    }


def disagreements(measurements: dict[str, Measurement]) -> list[str]:
    first: dict[str, tuple[str, Any]] = {}
    found = set()
    for engine, measurement in measurements.items():
        for key, value in (item for result in measurement.results for item in result.items()):
            other, expected = first.setdefault(key, (engine, value))
            if value != expected:
                found.add(f"{key} is {value!r:.200} for {engine}, but {expected!r:.200} for {other}")
    return sorted(found)


def _describe_engine(measurement: Measurement) -> dict[str, Any]:
    if measurement.error:
        return {"error": measurement.error}
    medians = {field.name: measurement.median(field.name) for field in fields(Run)}
    medians["moved_bytes"] = medians["downloaded_bytes"] + medians["uploaded_bytes"]
    return {**medians, "runs": [run.seconds for run in measurement.runs], "memory": measurement.memory}


def _within(engines: list[dict[str, Any]], quantity: str, limit: float | None) -> bool | None:
    """Every one of our interfaces must meet a target."""
    if limit is None or not engines:
        return None
    return all(quantity in engine and engine[quantity] <= limit for engine in engines)
