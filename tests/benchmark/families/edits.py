"""Maintaining a published dataset, behind a link on which bytes are the cost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmark.data import data_files
from benchmark.families.selective import WEB, megabytes, page_id
from benchmark.families.table_store import table
from benchmark.jobs import Job, Result, Timed, Trial
from benchmark.queries import scala_load
from benchmark.scala_shell import ScalaShell, arguments
from benchmark.targets import times_faster_than
from localhub import LocalHub

TITLE = "Changing a published dataset"


@dataclass(frozen=True)
class Edit:
    """One change, said in each engine's language. It varies with the run, so that no run repeats another's upload."""

    # A DataFrame method and its arguments, which Python and Scala spell alike.
    call: tuple[str, ...]
    # Finds the dataset as {source}, and a new one as {destination}.
    sql: str
    in_datasets: Callable[[Any], Any]
    # The same change to a table, as the oracle.
    in_arrow: Callable[[pa.Table], pa.Table]
    is_in_place: bool

    def target(self, trial: Trial) -> str:
        return trial.repo_id if self.is_in_place else trial.destination


def copy(_: Trial) -> Edit:
    sql = "CREATE TABLE {destination} AS SELECT * FROM {source}"
    return Edit(("select", "*"), sql, lambda dataset: dataset, lambda rows: rows, is_in_place=False)


def delete_ten_rows(trial: Trial) -> Edit:
    ids = [page_id(row + trial.number) for row in range(4321, WEB.rows, WEB.rows // 10)]
    condition = f"id IN ({', '.join(map(repr, ids))})"
    return Edit(
        ("where", f"NOT {condition}"),
        f"DELETE FROM {{source}} WHERE {condition}",
        lambda dataset: dataset.filter(lambda some: [id not in ids for id in some], input_columns="id", batched=True),
        lambda rows: rows.filter(~pc.field("id").isin(ids)),
        is_in_place=True,
    )


def add_column(trial: Trial) -> Edit:
    factor = trial.number + 2

    def score(rows: pa.Table) -> pa.ChunkedArray:
        return pc.multiply(pc.multiply(rows["language_score"], pc.utf8_length(rows["text"])), factor)

    expression = f"language_score * length(text) * {factor} AS score"
    return Edit(
        ("selectExpr", "*", expression),
        f"REPLACE TABLE {{source}} AS SELECT *, {expression} FROM {{source}}",
        lambda dataset: dataset.add_column("score", score(dataset.data.table)),
        lambda rows: rows.append_column("score", score(rows)),
        is_in_place=True,
    )


def keep_a_tenth(trial: Trial) -> Edit:
    low, high = 50 + trial.number, 245 + trial.number
    condition = f"token_count >= {low} AND token_count < {high}"
    return Edit(
        ("where", condition),
        f"CREATE TABLE {{destination}} AS SELECT * FROM {{source}} WHERE {condition}",
        lambda dataset: dataset.filter(
            lambda counts: [low <= count < high for count in counts], input_columns="token_count", batched=True
        ),
        lambda rows: rows.filter((pc.field("token_count") >= low) & (pc.field("token_count") < high)),
        is_in_place=False,
    )


def with_dataframe(edit: Edit, spark: Any, trial: Trial) -> None:
    method, *values = edit.call
    edited = getattr(spark.read.format("huggingface").load(trial.repo_id), method)(*values)
    edited.write.format("huggingface").mode("overwrite").save(edit.target(trial))


def with_sql(edit: Edit, spark: Any, trial: Trial) -> None:
    spark.sql(edit.sql.format(source=table(spark, trial.repo_id), destination=table(spark, trial.destination)))


def with_scala(edit: Edit, shell: ScalaShell, trial: Trial) -> Timed:
    method, *values = edit.call
    edited = f"{scala_load(trial)}.{method}({arguments(*values)})"
    return shell.time(f'{edited}.write.format("huggingface").mode("overwrite").save("{edit.target(trial)}")')


def with_datasets(edit: Edit, _: None, trial: Trial) -> None:
    from datasets import load_dataset

    dataset = load_dataset(trial.repo_id, split="train", cache_dir=str(trial.scratch))
    edit.in_datasets(dataset).push_to_hub(edit.target(trial))


def check_rows(make: Callable[[Trial], Edit], hub: LocalHub, trial: Trial) -> Result:
    edit = make(trial)
    files = sorted(hub.repo(edit.target(trial)).at("main").files.items())
    contents = (bytes(file.blob.content) for path, file in files if path.endswith(".parquet"))
    published = pa.concat_tables(pq.read_table(pa.BufferReader(content)) for content in contents)
    if not published.equals(edit.in_arrow(pq.read_table(data_files(trial.folder)))):
        raise RuntimeError("The published rows are not those of the edit")
    return {}


def job(name: str, title: str, make: Callable[[Trial], Edit], times_faster: float, **limits: Any) -> Job:
    def step(run: Callable[..., Any], session: Any, trial: Trial) -> Any:
        return run(make(trial), session, trial)

    engines = {"ours": with_dataframe, "ours-sql": with_sql, "ours-scala": with_scala, "datasets": with_datasets}
    steps = {engine: partial(step, run) for engine, run in engines.items()}
    targets = [times_faster_than(times_faster, "datasets")]
    return Job(name, title, WEB, steps, targets=targets, gigabits=1, outcome=partial(check_rows, make), **limits)


JOBS = [
    job("copy", "copy to another repo", copy, 10, allowed_bytes=megabytes(1), limited="moved_bytes"),
    job("delete", "delete ten rows", delete_ten_rows, 5, allowed_bytes=megabytes(25), limited="uploaded_bytes"),
    job("add-column", "add a computed column", add_column, 3, allowed_bytes=megabytes(4), limited="uploaded_bytes"),
    job("publish-tenth", "filter to a tenth and publish", keep_a_tenth, 2),
]
