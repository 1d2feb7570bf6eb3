"""Handing chat data that Spark reads from local disk to the `datasets` library."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from benchmark.content import CHAT
from benchmark.jobs import Job, Result, Timed, Trial
from benchmark.targets import times_faster_than

TITLE = "Exporting chat data to datasets"

SAMPLE_SECONDS = 0.2

# Takes a DataFrame and an empty folder.
Export = Callable[[Any, Path], Result]


def mapped(df: Any, folder: Path, *, is_ours: bool) -> Result:
    if is_ours:
        from spark_huggingface import to_dataset
    else:
        from datasets import Dataset

        to_dataset = Dataset.from_spark
    dataset = to_dataset(df, cache_dir=str(folder))
    return {"row_count": len(dataset), "id_sum": pc.sum(dataset.data["id"]).as_py()}


def streamed(df: Any, _folder: Path, *, is_ours: bool) -> Result:
    if is_ours:
        from spark_huggingface import to_iterable_dataset
    else:
        from datasets import IterableDataset

        to_iterable_dataset = IterableDataset.from_spark
    count = total = 0
    for row in to_iterable_dataset(df):
        count += 1
        total += row["id"]
    return {"row_count": count, "id_sum": total}


def to_disk(spark: Any, trial: Trial) -> None:
    """About as many bytes as the export, which shows what the disk allows."""
    spark.read.parquet(str(trial.folder / "data")).write.parquet(str(trial.scratch), "overwrite", compression="none")


def timed(export: Export, spark: Any, trial: Trial) -> Result:
    return export(spark.read.parquet(str(trial.folder / "data")), trial.scratch)


def weighed(export: Export, spark: Any, trial: Trial) -> Timed:
    """Its time includes the weighing, and so has no target."""
    df, started = spark.read.parquet(str(trial.folder / "data")), time.perf_counter()
    tenth = peak_memory(spark, lambda: export(df.filter("id % 10 = 0"), trial.scratch / "tenth"))
    whole = peak_memory(spark, lambda: export(df, trial.scratch / "whole"))
    return Timed(time.perf_counter() - started, None, (tenth, whole))


def peak_memory(spark: Any, action: Callable[[], object]) -> int:
    """The JVM's live heap, which here holds the executors too, and what Python holds beside mapped files."""
    runtime, peak = spark._jvm.Runtime.getRuntime(), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(action)
        while True:
            is_last = running.done()
            runtime.gc()
            heap = runtime.totalMemory() - runtime.freeMemory()
            python = int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
            peak = max(peak, heap + python)
            if is_last:
                running.result()
                return peak
            wait([running], SAMPLE_SECONDS)


def steps(measure: Callable[..., Any], export: Callable[..., Result], *engines: str) -> dict[str, Any]:
    return {engine: partial(measure, partial(export, is_ours=engine == "ours")) for engine in engines}


JOBS = [
    Job(
        "to-dataset",
        "to a Dataset",
        CHAT,
        steps(timed, mapped, "ours", "from-spark") | {"local": to_disk},
        targets=[times_faster_than(3, "from-spark")],
    ),
    Job(
        "to-iterable",
        "through an IterableDataset",
        CHAT,
        steps(timed, streamed, "ours", "from-spark"),
        targets=[times_faster_than(5, "from-spark")],
    ),
    Job("to-dataset-memory", "to a Dataset, weighed", CHAT, steps(weighed, mapped, "ours")),
    Job("to-iterable-memory", "through an IterableDataset, weighed", CHAT, steps(weighed, streamed, "ours")),
]
