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
from benchmark.jobs import Job, Result, Timed, Trial
from benchmark.queries import Query, in_sql, read_job, scala_load
from benchmark.scala_shell import ScalaShell, arguments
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

    stored = f"{column}.bytes"

    def totals(content: str) -> list[str]:
        return ["count(*) AS row_count", f"sum(length({content})) AS bytes"]

    def total(frame: Any, content: str) -> Result:
        return frame.selectExpr(*totals(content)).first().asDict()

    def ours(spark: Any, trial: Trial) -> Result:
        return total(spark.read.format("huggingface").load(trial.repo_id), stored)

    def peer(spark: Any, trial: Trial) -> Result:
        frame = spark.read.format("huggingface").option("streaming", "false").load(trial.repo_id)
        return {"row_count": total(frame, stored)["row_count"]}

    def from_disk(spark: Any, folder: Path) -> Result:
        reader = spark.read.format("binaryFile").options(pathGlobFilter="*.jpg", recursiveFileLookup="true")
        return total(reader.load(str(folder / "data")), "content")

    def download(spark: Any, trial: Trial) -> Result:
        from huggingface_hub import snapshot_download

        return from_disk(spark, Path(snapshot_download(trial.repo_id, repo_type="dataset", local_dir=trial.scratch)))

    def by_sql(spark: Any, trial: Trial) -> Result:
        return in_sql(spark, trial, f"SELECT {', '.join(totals(stored))} FROM data").first().asDict()

    def by_scala(shell: ScalaShell, trial: Trial) -> Timed:
        seconds, result, _ = shell.time(f"{scala_load(trial)}.selectExpr({arguments(*totals(stored))}).collect()")
        return Timed(seconds, result["rows"][0])

    steps = {"ours": ours, "ours-sql": by_sql, "ours-scala": by_scala, "peer": peer}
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
        without=("download", "local"),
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
