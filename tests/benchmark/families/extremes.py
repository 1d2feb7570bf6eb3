"""Sizes that strain the driver, the quota or the heap. Meant for `--memory 1g`."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from benchmark.content import CHAT, prose
from benchmark.data import Data
from benchmark.jobs import Job, Result, Timed, Trial
from benchmark.queries import Query, read_job
from localhub import LocalHub
from localhub.settings import Settings
from support.parquet import parquet_bytes

TITLE = "Extreme sizes"

CARD_ONLY = replace(CHAT, rows=1, files=1)
PEERS = ("ours-sql", "ours-scala", "peer", "peer-tuned", "download", "polars", "local")


def many_files(count: int, *, distinct: bool) -> Callable[[LocalHub, Trial], None]:
    def prepare(hub: LocalHub, trial: Trial) -> None:
        same = parquet_bytes({"id": [0]})
        contents = (parquet_bytes({"id": [n]}) if distinct else same for n in range(count))
        hub.put_files(trial.destination, {f"data/{n // 5000}/{n}.parquet": each for n, each in enumerate(contents)})
        hub.settings.resolve_quota = Settings().resolve_quota

    return prepare


def never_refused(hub: LocalHub, _: Trial) -> Result:
    if any(request.status == 429 for request in hub.traffic.log):
        raise RuntimeError("The scan had to wait for the quota")
    return {}


def plan_and_show(spark: Any, trial: Trial) -> Timed:
    started = time.perf_counter()
    rows = spark.read.format("huggingface").load(trial.destination).take(3)
    return Timed(time.perf_counter() - started, {"rows": len(rows)})


def scan(spark: Any, trial: Trial) -> Result:
    return spark.read.format("huggingface").load(trial.destination).selectExpr("sum(id) AS id_sum").first().asDict()


def copy(spark: Any, trial: Trial) -> None:
    """Through every row: naming the usual compression keeps the files from being copied by hash."""
    rows = spark.read.format("huggingface").load(trial.repo_id)
    rows.write.format("huggingface").option("compression", "snappy").save(trial.destination)


def documents(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    parts = [prose(random, len(some), 1500) for some in np.array_split(ids, 16)]
    return pa.table({"id": ids, "text": pa.chunked_array(parts)})


def videos(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    return pa.table({"id": ids, "video": [random.bytes(10_000_000) for _ in ids]})


def sensors(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    return pa.table({"id": ids, **{f"c{index}": random.normal(size=len(ids)) for index in range(1, 2000)}})


SHAPES = {
    "row-group": ("one row group of 1 GB", Data("one-group", documents, 110_000, 1, row_group_rows=110_000)),
    "cells": ("cells of 10 MB", Data("videos", videos, rows=60, files=2, row_group_rows=10)),
    "columns": ("2,000 columns", Data("sensors", sensors, rows=20_000, files=2)),
}

JOBS = [
    Job(
        "plan-100k-files",
        "first rows of 100,000 files",
        CARD_ONLY,
        {"ours": plan_and_show},
        targets=[lambda _: 10.0],
        prepare=many_files(100_000, distinct=False),
    ),
    Job(
        "scan-20k-files",
        "scan 20,000 files on the free quota",
        CARD_ONLY,
        {"ours": scan},
        prepare=many_files(20_000, distinct=True),
        outcome=never_refused,
    ),
    *(
        job
        for name, (title, data) in SHAPES.items()
        for job in (
            read_job(f"scan-{name}", f"scan {title}", data, Query(scan=True), targets=(), without=PEERS),
            Job(f"copy-{name}", f"copy {title}", data, {"ours": copy}),
        )
    ),
]
