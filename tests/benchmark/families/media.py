"""Arrow files, WebDataset archives and image folders."""

import csv
import io
import json
import tarfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from benchmark.data import Data
from benchmark.families.reads import CHAT
from benchmark.families.shapes import images
from benchmark.jobs import Job, Result, Trial
from benchmark.queries import Query, read_job
from benchmark.targets import READ_TARGET, times_faster_than

TITLE = "Reading Arrow, WebDataset and image folders"


def write_arrow(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, 1000)


def write_tar(table: pa.Table, path: Path) -> None:
    with tarfile.open(path, "w") as archive:
        for row in table.to_pylist():
            for extension, content in (("jpg", row["image"]["bytes"]), ("json", json.dumps({"n": row["id"]}).encode())):
                member = tarfile.TarInfo(f"{row['id']}.{extension}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))


def write_image_folder(table: pa.Table, path: Path) -> None:
    path.mkdir()
    with (path / "metadata.csv").open("w", newline="") as metadata:
        writer = csv.writer(metadata)
        writer.writerow(["file_name", "id"])
        for row in table.to_pylist():
            (path / row["image"]["path"]).write_bytes(row["image"]["bytes"])
            writer.writerow([row["image"]["path"], row["id"]])


def media_job(name: str, title: str, data: Data, column: str, has_spark_reader: bool) -> Job:
    """Sums the bytes of all images. `pyspark_huggingface` cannot stream media, so it is told to download first."""

    def total(frame: Any, content: str) -> Result:
        return frame.selectExpr("count(*) AS row_count", f"sum(length({content})) AS bytes").first().asDict()

    def ours(spark: Any, trial: Trial) -> Result:
        return total(spark.read.format("huggingface").load(trial.repo_id), f"{column}.bytes")

    def peer(spark: Any, trial: Trial) -> Result:
        frame = spark.read.format("huggingface").option("streaming", "false").load(trial.repo_id)
        return {"row_count": total(frame, f"{column}.bytes")["row_count"]}

    def from_disk(spark: Any, folder: Path) -> Result:
        reader = spark.read.format("binaryFile").options(pathGlobFilter="*.jpg", recursiveFileLookup="true")
        return total(reader.load(str(folder / "data")), "content")

    def download(spark: Any, trial: Trial) -> Result:
        from huggingface_hub import snapshot_download

        return from_disk(spark, Path(snapshot_download(trial.repo_id, repo_type="dataset", local_dir=trial.scratch)))

    steps = {"ours": ours, "peer": peer}
    if has_spark_reader:
        steps |= {"download": download, "local": lambda spark, trial: from_disk(spark, trial.folder)}
    return Job(name, title, data, steps, targets=[READ_TARGET if has_spark_reader else times_faster_than(2, "peer")])


JOBS = [
    read_job(
        "arrow",
        "full scan of Arrow streams",
        replace(CHAT, name="chat-arrow", rows=200_000, suffix=".arrow", write=write_arrow),
        Query(scan=True),
        targets=(times_faster_than(2, "peer"),),
        without=("ours-sql", "ours-scala", "download", "local"),
    ),
    media_job(
        "webdataset",
        "10,000 images of 20 kB in 4 archives",
        Data("images-tar", images, rows=10_000, files=4, suffix=".tar", write=write_tar),
        "jpg",
        has_spark_reader=False,
    ),
    media_job(
        "image-folder",
        "1,000 image files of 20 kB, with metadata",
        Data("image-folder", images, rows=1000, files=1, suffix="", write=write_image_folder, pattern="data/**"),
        "image",
        has_spark_reader=True,
    ),
]
