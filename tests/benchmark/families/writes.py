"""Publishing chat data that Spark reads from local disk."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmark.content import CHAT
from benchmark.jobs import Job, Result, Timed, Trial
from benchmark.scala_shell import ScalaShell
from benchmark.targets import near_local_disk
from localhub import LocalHub
from localhub.blobs import Blob

TITLE = "Writing chat data"

# Below this share of the stored bytes, an upload has been flattered by deduplication.
LEAST_UPLOADED_SHARE = 0.9


def to_disk(spark: Any, trial: Trial) -> None:
    spark.read.parquet(str(trial.folder / "data")).write.mode("overwrite").parquet(str(trial.scratch))


def to_hub(spark: Any, trial: Trial, prefix: str) -> None:
    source = spark.read.parquet(str(trial.folder / "data"))
    source.write.format("huggingface").mode("overwrite").save(prefix + trial.destination)


def to_hub_from_scala(shell: ScalaShell, trial: Trial, prefix: str) -> Timed:
    source = f'spark.read.parquet("{trial.folder / "data"}")'
    return shell.time(f'{source}.write.format("huggingface").mode("overwrite").save("{prefix}{trial.destination}")')


def upload_to_repo(spark: Any, trial: Trial) -> None:
    from huggingface_hub import upload_folder

    to_disk(spark, trial)
    upload_folder(repo_id=trial.destination, repo_type="dataset", folder_path=trial.scratch, allow_patterns="*.parquet")


def upload_to_bucket(spark: Any, trial: Trial) -> None:
    from huggingface_hub import batch_bucket_files

    to_disk(spark, trial)
    batch_bucket_files(trial.destination, add=[(path, path.name) for path in trial.scratch.glob("*.parquet")])


def written(hub: LocalHub, trial: Trial, files: Iterable[tuple[str, Any]]) -> Result:
    """Reads back what reached the Hub or, if nothing did, the disk."""
    blobs: list[Blob] = [file.blob for path, file in files if path.endswith(".parquet")]
    if hub.traffic.uploaded() < LEAST_UPLOADED_SHARE * sum(blob.size for blob in blobs):
        raise RuntimeError("Part of the upload was deduplicated, so its time means nothing")
    sources = (pa.BufferReader(bytes(blob.content)) for blob in blobs) if blobs else trial.scratch.rglob("*.parquet")
    ids = pa.concat_tables(pq.read_table(source, columns=["id"]) for source in sources)["id"]
    return {"row_count": len(ids), "id_sum": pc.sum(ids).as_py()}


def in_repo(hub: LocalHub, trial: Trial) -> Result:
    return written(hub, trial, hub.repo(trial.destination).at("main").files.items())


def in_one_task(spark: Any, trial: Trial, sink: str, path: str) -> None:
    spark.read.parquet(str(trial.folder / "data")).coalesce(1).write.format(sink).mode("overwrite").save(path)


def steps(prefix: str, peer: str) -> dict[str, Any]:
    return {
        "ours": lambda spark, trial: to_hub(spark, trial, prefix),
        "ours-scala": lambda shell, trial: to_hub_from_scala(shell, trial, prefix),
        peer: lambda spark, trial: to_hub(spark, trial, prefix),
        "local": to_disk,
    }


JOBS = [
    Job(
        "write-repo",
        "to a repo",
        CHAT,
        # pyspark_huggingface 2.1.0 cannot write to repos.
        {**steps("", "peer-2.0"), "upload": upload_to_repo},
        targets=[near_local_disk],
        least_runs=3,
        fresh_data=True,
        reads_repo=False,
        prepare=lambda hub, trial: hub.create_repo(trial.destination),
        outcome=in_repo,
    ),
    Job(
        "write-bucket",
        "to a bucket",
        CHAT,
        {**steps("buckets/", "peer"), "upload": upload_to_bucket},
        targets=[near_local_disk],
        least_runs=3,
        fresh_data=True,
        reads_repo=False,
        prepare=lambda hub, trial: hub.create_bucket(trial.destination),
        outcome=lambda hub, trial: written(hub, trial, hub.bucket(trial.destination).files.items()),
    ),
    # With --scale 4.5 --memory 1g, this passes a 2 GB partition through a 1 GB heap.
    Job(
        "write-one-task",
        "from one task",
        CHAT,
        {
            "ours": lambda spark, trial: in_one_task(spark, trial, "huggingface", trial.destination),
            "local": lambda spark, trial: in_one_task(spark, trial, "parquet", str(trial.scratch)),
        },
        fresh_data=True,
        reads_repo=False,
        prepare=lambda hub, trial: hub.create_repo(trial.destination),
        outcome=in_repo,
    ),
]
