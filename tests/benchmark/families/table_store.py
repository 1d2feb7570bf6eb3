"""The catalog, partitions, provenance, aggregates and streams."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from benchmark.content import CHAT, chat
from benchmark.data import Data, data_files
from benchmark.families.writes import written
from benchmark.jobs import Job, Result, Step, Timed, Trial
from benchmark.queries import Query, in_sql, read_job, scala_load
from benchmark.scala_shell import ScalaShell, arguments
from benchmark.targets import READ_TARGET, near_local_disk, times_faster_than
from localhub import LocalHub

TITLE = "The Hub as a table store"

PARTITIONS = 100
GROUP_BY = "SELECT langdetect, count(*) AS count FROM {} GROUP BY langdetect"
ENDS = ("count(reward) AS known", "min(id) AS low", "max(id) AS high")
CATALOG = ("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
FILE_NAME = "substring_index(_metadata.file_path, '/', -1) AS name"
# Two timings of the same work differ by about this much.
NOISE_SECONDS = 0.03


class Partitioned(Data):
    """A file for each value of `part`, named as `partitionBy` names it."""

    def _write_dataset(self, folder: Path, rows: int, files: int, seed: int) -> None:
        super()._write_dataset(folder, rows, files, seed)
        for part, path in enumerate(data_files(folder)):
            seal = hashlib.sha256(f"part={part}/{path.stat().st_size}".encode()).hexdigest()[:8]
            home = folder / "data" / "train" / f"part={part}"
            home.mkdir(parents=True)
            path.rename(home / f"train-00000-of-00001-p1_{seal}.parquet")
        card = folder / "README.md"
        card.write_text(card.read_text().replace("data/train-*", "data/train/**/*.parquet"))


def chat_with_part(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    return chat(random, ids).append_column("part", pa.array(np.full(len(ids), round(ids[0] / len(ids)))))


BY_PART = Partitioned("chat-partitioned", chat_with_part, CHAT.rows, PARTITIONS)
MANY_FILES = replace(CHAT, rows=100_000, files=10_000, scales_by_files=True)


def loaded(spark: Any, trial: Trial) -> Any:
    return spark.read.format("huggingface").load(trial.repo_id)


def local(spark: Any, trial: Trial) -> Any:
    return spark.read.parquet(str(trial.folder / "data"))


def local_partitions(spark: Any, folder: Path) -> Any:
    """Spark takes the column from the folders' names, as an int."""
    found = spark.read.parquet(str(folder / "data" / "train"))
    return found.withColumn("part", found["part"].cast("long"))


def table(spark: Any, repo_id: str) -> str:
    spark.conf.set(*CATALOG)
    return f"hf.`{repo_id}`"


def rows(frame: Any) -> Result:
    return {"rows": sorted(map(tuple, frame.collect()))}


def in_scala(code: Callable[[Trial], str]) -> Step:
    """The code finds the catalog as `hf`, and the job's local files as `local`."""

    def step(shell: ScalaShell, trial: Trial) -> Timed:
        local_files = f'lazy val local = spark.read.parquet("{trial.folder / "data"}")'
        seconds, result, _ = shell.time(f"{{ spark.conf.set({arguments(*CATALOG)}); {local_files}; {code(trial)} }}")
        return Timed(seconds, result and {"rows": sorted(tuple(row.values()) for row in result["rows"])})

    return step


def scala_stream(frame: str, trial: Trial, sink: str, path: str = "") -> str:
    trigger = "org.apache.spark.sql.streaming.Trigger.AvailableNow"
    writer = f'{frame}.writeStream.format("{sink}").option("checkpointLocation", "{trial.scratch}").trigger({trigger})'
    return f"{writer}.start({path and arguments(path)}).awaitTermination()"


def create_by_sql(spark: Any, trial: Trial) -> None:
    spark.sql(f"CREATE TABLE {table(spark, trial.destination)} AS SELECT * FROM parquet.`{trial.folder / 'data'}`")


def catalog_query(clause: str) -> dict[str, Step]:
    return {
        "ours-scala": in_scala(
            lambda t: f"spark.sql({arguments(GROUP_BY.format(f'hf.`{t.repo_id}` {clause}'))}).collect()"
        ),
        "ours": lambda spark, trial: rows(spark.sql(GROUP_BY.format(f"{table(spark, trial.repo_id)} {clause}"))),
        "load": lambda spark, trial: rows(loaded(spark, trial).groupBy("langdetect").count()),
    }


def ends(read: Any) -> Step:
    return lambda spark, trial: rows(read(spark, trial).selectExpr(*ENDS))


def by_file(read: Any) -> Step:
    return lambda spark, trial: rows(read(spark, trial).selectExpr(FILE_NAME, "id").groupBy("name").sum("id"))


def run_stream(frame: Any, trial: Trial, sink: str, path: str | None = None) -> None:
    writer = frame.writeStream.format(sink).option("checkpointLocation", str(trial.scratch / "checkpoint"))
    writer.trigger(availableNow=True).start(path).awaitTermination()


def streamed(spark: Any, trial: Trial) -> Any:
    return spark.readStream.format("huggingface").load(trial.repo_id)


def stream_digest(spark: Any, trial: Trial) -> Result:
    found = []
    writer = streamed(spark, trial).writeStream.option("checkpointLocation", str(trial.scratch))
    writer = writer.foreachBatch(lambda batch, _: found.append(batch.selectExpr(*Query().digest).first().asDict()))
    writer.trigger(availableNow=True).start().awaitTermination()
    return found[0]


def four_batches(spark: Any, trial: Trial) -> Any:
    reader = spark.readStream.schema(local(spark, trial).schema).option("maxFilesPerTrigger", CHAT.files // 4)
    return reader.parquet(str(trial.folder / "data"))


def scala_four_batches(trial: Trial) -> str:
    reader = f'spark.readStream.schema(local.schema).option("maxFilesPerTrigger", {CHAT.files // 4})'
    return f'{reader}.parquet("{trial.folder / "data"}")'


def write_job(name: str, title: str, steps: dict[str, Step], **options: Any) -> Job:
    def outcome(hub: LocalHub, trial: Trial) -> Result:
        repo = hub.repos.get(trial.destination)
        return written(hub, trial, repo.at("main").files.items()) if repo else {}

    return Job(name, title, CHAT, steps, fresh_data=True, reads_repo=False, outcome=outcome, **options)


def as_fast_as_load(seconds: Any) -> float | None:
    return seconds["load"] + NOISE_SECONDS if "load" in seconds else None


JOBS = [
    Job("catalog", "group by, in the catalog", CHAT, catalog_query(""), targets=[as_fast_as_load]),
    Job("time-travel", "the same, TIMESTAMP AS OF", CHAT, catalog_query("TIMESTAMP AS OF '2100-01-01'")),
    replace(
        read_job(
            "one-partition",
            f"one of {PARTITIONS} partitions",
            BY_PART,
            Query(where=("part", 57), scan=True),
            without=("polars",),
            read_local=local_partitions,
        ),
        allowed_bytes=lambda folder: round(1.1 * next(folder.glob("data/train/part=57/*")).stat().st_size),
    ),
    Job(
        "min-max",
        "count, min and max",
        CHAT,
        {
            "ours": ends(loaded),
            "ours-sql": lambda spark, trial: rows(in_sql(spark, trial, f"SELECT {', '.join(ENDS)} FROM data")),
            "ours-scala": in_scala(lambda trial: f"{scala_load(trial)}.selectExpr({arguments(*ENDS)}).collect()"),
            "peer": ends(loaded),
            "local": ends(local),
        },
        targets=[READ_TARGET],
    ),
    Job(
        "provenance",
        "group by _metadata.file_path",
        CHAT,
        {
            "ours": by_file(loaded),
            "ours-scala": in_scala(
                lambda trial: f'{scala_load(trial)}.selectExpr("{FILE_NAME}", "id").groupBy("name").sum("id").collect()'
            ),
            "local": by_file(local),
        },
        targets=[near_local_disk],
    ),
    Job(
        "stream-source",
        "a stream over 10,000 files",
        MANY_FILES,
        {
            "ours": lambda spark, trial: run_stream(streamed(spark, trial), trial, "noop"),
            "ours-scala": in_scala(lambda t: scala_stream(scala_load(t).replace(".read.", ".readStream."), t, "noop")),
            "load": lambda spark, trial: loaded(spark, trial).write.format("noop").mode("overwrite").save(),
        },
        {
            "ours": stream_digest,
            "load": lambda spark, trial: loaded(spark, trial).selectExpr(*Query().digest).first().asDict(),
        },
        targets=[times_faster_than(1 / 1.5, "load")],
    ),
    write_job(
        "create-table",
        "CREATE TABLE AS SELECT",
        {
            "ours": lambda spark, trial: local(spark, trial).writeTo(table(spark, trial.destination)).create(),
            "ours-sql": create_by_sql,
            "ours-scala": in_scala(lambda trial: f'local.writeTo("hf.`{trial.destination}`").create()'),
            "load": lambda spark, trial: local(spark, trial).write.format("huggingface").save(trial.destination),
        },
    ),
    write_job(
        "write-partitions",
        "write 6 partitions",
        {
            "ours": lambda spark, trial: local(spark, trial).write.save(
                trial.destination, "huggingface", partitionBy="langdetect"
            ),
            "ours-scala": in_scala(
                lambda trial: f'local.write.format("huggingface").partitionBy("langdetect").save("{trial.destination}")'
            ),
            "local": lambda spark, trial: local(spark, trial).write.parquet(
                str(trial.scratch), "overwrite", "langdetect"
            ),
        },
    ),
    write_job(
        "stream-sink",
        "write a stream of 4 batches",
        {
            "ours": lambda spark, trial: run_stream(
                four_batches(spark, trial), trial, "huggingface", trial.destination
            ),
            "ours-scala": in_scala(lambda t: scala_stream(scala_four_batches(t), t, "huggingface", t.destination)),
            "local": lambda spark, trial: run_stream(
                four_batches(spark, trial), trial, "parquet", str(trial.scratch / "out")
            ),
        },
    ),
]
