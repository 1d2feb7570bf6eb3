"""Looking after a published dataset: its history, going back in it, and joining its small files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spark_huggingface._splits import as_options, current_session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def history(path: str, spark: SparkSession | None = None, **options: object) -> DataFrame:
    """A row for each commit of a dataset repo, newest first: `commit`, `time`, `author`, `title` and `message`.

    `options` are `revision` (where to start), `limit` (the most commits), `token`, `endpoint` and `max_wait`.
    """
    reader = (spark or current_session()).read.format("huggingface")
    return reader.options(**as_options(options), list_commits="true").load(path)


def restore(path: str, revision: str, spark: SparkSession | None = None, **options: object) -> None:
    """Gives a dataset repo the files and the card that it had at a commit, branch or tag.

    It is one new commit that moves no data, so it can itself be undone. `options` are `branch` (the one to change),
    `commit_message`, `commit_description`, `create_pr`, `token`, `endpoint` and `max_wait`. A revision whose card
    counts rows that its files lack, as after a purge, is refused unless `allow_missing_rows` is true.
    """
    _run("restore", path, spark, {**options, "revision": revision})


def compact(path: str, spark: SparkSession | None = None, **options: object) -> None:
    """Joins the small Parquet or JSON Lines files of a repo or bucket, and keeps the rows in their order.

    `config` and `split` narrow it. Files of less than half of `max_bytes_per_file` are joined up to that size. The
    options of a write for the login, the commit and Parquet apply too.
    """
    _run("compact", path, spark, options)


def _run(operation: str, path: str, spark: SparkSession | None, options: dict[str, object]) -> None:
    writer = (spark or current_session()).range(0).write.format("huggingface")
    writer.options(**as_options(options), maintenance=operation).save(path)
