"""Spark's own formats on `hf://` paths."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from benchmark.content import CHAT
from benchmark.data import Data
from benchmark.families.reads import SMALL_GROUPS
from benchmark.families.writes import to_hub, written
from benchmark.jobs import Job, Result, Step, Trial
from benchmark.queries import Query
from benchmark.targets import times_faster_than

TITLE = "Reading and writing through the file system"


def blobs(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    return pa.table({"id": ids, "content": [random.bytes(50_000) for _ in ids]})


def write_each_row(table: pa.Table, path: Path) -> None:
    path.mkdir()
    for row in table.to_pylist():
        (path / f"{row['id']}.jpg").write_bytes(row["content"])


def read_steps(format: str, *totals: str) -> dict[str, Step]:
    """Without totals, the rows are decoded and dropped."""

    def run(spark: Any, root: object) -> Result | None:
        frame = spark.read.format(format).option("recursiveFileLookup", "true").load(f"{root}/data")
        if totals:
            return frame.selectExpr(*totals).first().asDict()
        return frame.write.format("noop").mode("overwrite").save()

    def download(spark: Any, trial: Trial) -> Result | None:
        from huggingface_hub import snapshot_download

        return run(spark, snapshot_download(trial.repo_id, repo_type="dataset", local_dir=trial.scratch))

    return {
        "ours": lambda spark, trial: run(spark, f"hf://datasets/{trial.repo_id}"),
        "download": download,
        "local": lambda spark, trial: run(spark, trial.folder),
    }


def parquet_job(name: str, title: str, data: Data) -> Job:
    checks = read_steps("parquet", *Query().digest)
    return Job(name, title, data, read_steps("parquet"), checks, [times_faster_than(1, "download")], least_runs=3)


def to_bucket(spark: Any, trial: Trial) -> None:
    spark.read.parquet(str(trial.folder / "data")).write.parquet(f"hf://buckets/{trial.destination}/out")


JOBS = [
    Job(
        "files-binary",
        "binaryFile, 2,000 files of 50 kB",
        Data("blobs-50k", blobs, rows=2000, files=1, suffix="", write=write_each_row, pattern="data/**"),
        read_steps("binaryFile", "count(*) AS row_count", "sum(crc32(content)) AS checksum"),
        targets=[times_faster_than(5, "download")],
    ),
    parquet_job("files-parquet", "spark.read.parquet, chat data", CHAT),
    parquet_job("files-parquet-small-groups", "spark.read.parquet, 1,000-row row groups", SMALL_GROUPS),
    Job(
        "files-write",
        "df.write.parquet to a bucket",
        CHAT,
        {"ours": to_bucket, "load": lambda spark, trial: to_hub(spark, trial, "buckets/")},
        targets=[times_faster_than(1 / 1.25, "load")],
        fresh_data=True,
        reads_repo=False,
        prepare=lambda hub, trial: hub.create_bucket(trial.destination),
        outcome=lambda hub, trial: written(hub, trial, hub.bucket(trial.destination).files.items()),
    ),
]
