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
    """One change, said in each engine's language."""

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


IDS = [page_id(row) for row in range(4321, WEB.rows, WEB.rows // 10)]
IS_LISTED = f"id IN ({', '.join(map(repr, IDS))})"


def new_column(expression: str, compute: Callable[[pa.Table], pa.ChunkedArray]) -> Edit:
    return Edit(
        ("selectExpr", "*", f"{expression} AS score"),
        "REPLACE TABLE {source} AS SELECT *, " + expression + " AS score FROM {source}",
        lambda dataset: dataset.add_column("score", compute(dataset.data.table)),
        lambda rows: rows.append_column("score", compute(rows)),
        is_in_place=True,
    )


COPY = Edit(
    ("select", "*"),
    "CREATE TABLE {destination} AS SELECT * FROM {source}",
    lambda dataset: dataset,
    lambda rows: rows,
    is_in_place=False,
)
DELETE_TEN_ROWS = Edit(
    ("where", f"NOT {IS_LISTED}"),
    "DELETE FROM {source} WHERE " + IS_LISTED,
    lambda dataset: dataset.filter(lambda ids: [id not in IDS for id in ids], input_columns="id", batched=True),
    lambda rows: rows.filter(~pc.field("id").isin(IDS)),
    is_in_place=True,
)
ADD_SCORE = new_column(
    "language_score * token_count", lambda rows: pc.multiply(rows["language_score"], rows["token_count"])
)
ADD_LENGTH = new_column("length(text)", lambda rows: pc.utf8_length(rows["text"]))
KEEP_A_TENTH = Edit(
    ("where", "language_score > 0.9"),
    "CREATE TABLE {destination} AS SELECT * FROM {source} WHERE language_score > 0.9",
    lambda dataset: dataset.filter(
        lambda scores: [each > 0.9 for each in scores], input_columns="language_score", batched=True
    ),
    lambda rows: rows.filter(pc.field("language_score") > 0.9),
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


def check_rows(edit: Edit, hub: LocalHub, trial: Trial) -> Result:
    files = sorted(hub.repo(edit.target(trial)).at("main").files.items())
    contents = (bytes(file.blob.content) for path, file in files if path.endswith(".parquet"))
    published = pa.concat_tables(pq.read_table(pa.BufferReader(content)) for content in contents)
    if not published.equals(edit.in_arrow(pq.read_table(data_files(trial.folder)))):
        raise RuntimeError("The published rows are not those of the edit")
    return {}


def job(name: str, title: str, edit: Edit, times_faster: float, **limits: Any) -> Job:
    engines = {"ours": with_dataframe, "ours-sql": with_sql, "ours-scala": with_scala, "datasets": with_datasets}
    return Job(
        name,
        title,
        WEB,
        {engine: partial(run, edit) for engine, run in engines.items()},
        targets=[times_faster_than(times_faster, "datasets")],
        fresh_data=True,
        gigabits=1,
        outcome=partial(check_rows, edit),
        **limits,
    )


JOBS = [
    job("copy", "copy to another repo", COPY, 10, allowed_bytes=megabytes(1), limited="moved_bytes"),
    job("delete", "delete ten rows", DELETE_TEN_ROWS, 5, allowed_bytes=megabytes(25), limited="uploaded_bytes"),
    job(
        "add-score", "add a column from two numbers", ADD_SCORE, 3, allowed_bytes=megabytes(4), limited="uploaded_bytes"
    ),
    job(
        "add-length", "add a column from the text", ADD_LENGTH, 3, allowed_bytes=megabytes(4), limited="uploaded_bytes"
    ),
    job("publish-tenth", "filter to a tenth and publish", KEEP_A_TENTH, 2),
]
