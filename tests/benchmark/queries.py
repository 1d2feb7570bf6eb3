"""One read, said in the language of each engine."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from benchmark.data import Data, data_files
from benchmark.jobs import Job, Result, Step, Timed, Trial
from benchmark.scala_shell import ScalaShell, arguments
from benchmark.targets import READ_TARGET, Target

# A reader cannot know a footer's length before it asks, so each counts as at least this.
SMALLEST_FOOTER_BYTES = 64 * 1024
SAMPLE_SEED = 1
# A job that varies only the data leaves these out, since all interfaces share one scan.
OTHER_INTERFACES = ("ours-sql", "ours-scala")


@dataclass(frozen=True)
class Subquery:
    """An argument that is a DataFrame."""

    sql: str


@dataclass(frozen=True)
class Query:
    """Data must have a column `id`."""

    # A column and the value that it must equal.
    where: tuple[str, Any] | None = None
    # Any other filter, in SQL that every engine understands.
    condition: str | None = None
    # Joins the data to a table of these.
    joined_ids: tuple[str, ...] = ()
    # The fraction of rows to pick.
    sample: float | None = None
    columns: tuple[str, ...] | None = None
    # Counts the rows in each group. With no columns, counts all rows.
    count_by: tuple[str, ...] | None = None
    limit: int | None = None
    # Decodes every row and keeps none, instead of collecting them.
    scan: bool = False
    # A column of integers, by whose sum engines compare scans.
    summed: str = "id"

    @property
    def filter(self) -> str | None:
        return f"{self.where[0]} = {self.where[1]!r}" if self.where else self.condition

    @property
    def id_table(self) -> str:
        rows = ", ".join(f"('{id}')" for id in self.joined_ids)
        return f"(VALUES {rows}) AS wanted(id)"

    @property
    def digest(self) -> tuple[str, ...]:
        """Stands in for the rows of a scan. Only Spark has the hash, so other engines give the first two."""
        return (
            "count(*) AS row_count",
            f"coalesce(sum({self.summed}), 0) AS {self.summed}_sum",
            "bit_xor(xxhash64(*)) AS hash",
        )

    @property
    def needed_columns(self) -> tuple[str, ...] | None:
        return self.columns if self.count_by is None else self.count_by

    def calls(self) -> list[tuple[Any, ...]]:
        """DataFrame methods with their arguments, which Python and Scala spell alike."""
        calls: list[tuple[Any, ...]] = [("sample", self.sample, SAMPLE_SEED)] if self.sample else []
        if self.joined_ids:
            calls.append(("join", Subquery(f"SELECT * FROM {self.id_table}"), "id"))
        if self.filter:
            calls.append(("where", self.filter))
        if self.columns:
            calls.append(("select", *self.columns))
        if self.count_by is not None:
            calls += [("groupBy", *self.count_by), ("count",)]
        return [*calls, ("limit", self.limit)] if self.limit else calls

    def sql(self) -> str:
        selected = (self.columns or "*") if self.count_by is None else (*self.count_by, "count(*) AS count")
        text = f"SELECT {', '.join(selected)} FROM data"
        text += f" TABLESAMPLE ({self.sample * 100:g} PERCENT) REPEATABLE ({SAMPLE_SEED})" if self.sample else ""
        text += f" JOIN {self.id_table} USING (id)" if self.joined_ids else ""
        text += f" WHERE {self.filter}" if self.filter else ""
        text += f" GROUP BY {', '.join(self.count_by)}" if self.count_by else ""
        return f"{text} LIMIT {self.limit}" if self.limit else text

    def peer_options(self) -> dict[str, str]:
        options = {"filters": repr([(self.where[0], "=", self.where[1])])} if self.where else {}
        if self.needed_columns is not None:
            options["columns"] = json.dumps(self.needed_columns or ["id"])
        return options


def read_job(
    name: str,
    title: str,
    data: Data,
    query: Query,
    *,
    targets: tuple[Target, ...] = (READ_TARGET,),
    without: Collection[str] = (),
    read_local: Callable[[Any, Path], Any] = lambda spark, folder: spark.read.parquet(str(folder / "data")),
) -> Job:
    """For another format, pass Spark's own reader as `read_local`. Polars and DuckDB read only Parquet."""

    def from_hub(spark: Any, trial: Trial, **options: str) -> Any:
        return spark.read.format("huggingface").options(**options).load(trial.repo_id)

    def downloaded(spark: Any, trial: Trial) -> Any:
        from huggingface_hub import snapshot_download

        return read_local(spark, Path(snapshot_download(trial.repo_id, repo_type="dataset", local_dir=trial.scratch)))

    engines = {
        "ours": partial(_with_dataframe, from_hub),
        "ours-sql": _with_sql,
        "ours-scala": _with_scala,
        "peer": partial(_with_dataframe, from_hub),
        "download": partial(_with_dataframe, downloaded),
        "local": partial(_with_dataframe, lambda spark, trial: read_local(spark, trial.folder)),
    }
    is_parquet = data.suffix == ".parquet"
    if is_parquet:
        engines["polars"] = _with_polars
        if query.condition or query.joined_ids:
            engines["duckdb"] = _with_duckdb
        if query.peer_options():
            engines["peer-tuned"] = partial(_with_dataframe, partial(from_hub, **query.peer_options()))

    def steps(digest: bool) -> dict[str, Step]:
        made = {engine: partial(run, query, digest) for engine, run in engines.items() if engine not in without}
        local_readers = made.keys() & {"local", "download"} if query.limit else ()
        return made | {engine: partial(_counted_only, made[engine]) for engine in local_readers}

    allowed_bytes = partial(_allowed_bytes, query) if is_parquet and not query.limit else None
    return Job(name, title, data, steps(False), steps(query.scan), targets, allowed_bytes)


def _ending(query: Query, digest: bool) -> list[tuple[Any, ...]]:
    if digest:
        return [("selectExpr", *query.digest), ("collect",)]
    return [("write",), ("format", "noop"), ("mode", "overwrite"), ("save",)] if query.scan else [("collect",)]


def _result(rows: list[dict[str, Any]], digest: bool) -> Result:
    if digest:
        return rows[0]
    return {"row_count": len(rows), "rows": sorted(json.dumps(row, sort_keys=True) for row in rows)}


def _counted_only(step: Step, spark: Any, trial: Trial) -> Result:
    """Spark's own reader orders files by size, so its first rows are others."""
    return {"row_count": step(spark, trial)["row_count"]}


def _call(value: Any, calls: list[tuple[Any, ...]], digest: bool) -> Result | None:
    for method, *values in calls:
        values = [value.sparkSession.sql(each.sql) if isinstance(each, Subquery) else each for each in values]
        value = value.write if method == "write" else getattr(value, method)(*values)
    return None if value is None else _result([row.asDict(recursive=True) for row in value], digest)


def _with_dataframe(load: Callable[..., Any], query: Query, digest: bool, spark: Any, trial: Trial) -> Result | None:
    return _call(load(spark, trial), query.calls() + _ending(query, digest), digest)


def in_sql(spark: Any, trial: Trial, query: str) -> Any:
    """The query finds the trial's repo as `data`."""
    spark.sql(f"CREATE OR REPLACE TEMPORARY VIEW data USING huggingface OPTIONS (path '{trial.repo_id}')")
    return spark.sql(query)


def scala_load(trial: Trial) -> str:
    return f'spark.read.format("huggingface").load("{trial.repo_id}")'


def _with_sql(query: Query, digest: bool, spark: Any, trial: Trial) -> Result | None:
    return _call(in_sql(spark, trial, query.sql()), _ending(query, digest), digest)


def _with_scala(query: Query, digest: bool, shell: ScalaShell, trial: Trial) -> Timed:
    code = scala_load(trial)
    for method, *values in query.calls() + _ending(query, digest):
        code += ".write" if method == "write" else f".{method}({', '.join(map(_in_scala, values))})"
    seconds, result, _ = shell.time(code)
    return Timed(seconds, result and _result(result["rows"], digest))


def _in_scala(value: object) -> str:
    return f"spark.sql({arguments(value.sql)})" if isinstance(value, Subquery) else arguments(value)


def _parquet_urls(trial: Trial) -> list[str]:
    from huggingface_hub import hf_hub_url, list_repo_files

    paths = [path for path in list_repo_files(trial.repo_id, repo_type="dataset") if path.endswith(".parquet")]
    return [hf_hub_url(trial.repo_id, path, repo_type="dataset") for path in paths]


def _with_polars(query: Query, digest: bool, _: None, trial: Trial) -> Result | None:
    import polars

    frame = polars.SQLContext(data=polars.scan_parquet(_parquet_urls(trial))).execute(query.sql()).collect()
    if digest:
        return {"row_count": frame.height, f"{query.summed}_sum": frame[query.summed].sum()}
    return None if query.scan else _result(frame.to_dicts(), digest)


def _with_duckdb(query: Query, digest: bool, database: Any, trial: Trial) -> Result | None:
    data = f"WITH data AS (FROM read_parquet({_parquet_urls(trial)!r}))"
    table = database.execute(f"{data} {query.sql()}").to_arrow_table()
    if digest:
        return {"row_count": table.num_rows, f"{query.summed}_sum": sum(table[query.summed].to_pylist())}
    return None if query.scan else _result(table.to_pylist(), digest)


def _allowed_bytes(query: Query, folder: Path) -> int:
    """1.1 times the column chunks that statistics cannot rule out, plus footers."""
    needed = footers = 0
    for path in data_files(folder):
        metadata = pq.read_metadata(path)
        footers += min(max(metadata.serialized_size + 8, SMALLEST_FOOTER_BYTES), path.stat().st_size)
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            chunks = {chunk.path_in_schema: chunk for chunk in map(group.column, range(group.num_columns))}
            statistics = query.where and chunks[query.where[0]].statistics
            if not statistics or statistics.min <= query.where[1] <= statistics.max:
                wanted = query.needed_columns
                needed += sum(
                    chunk.total_compressed_size
                    for name, chunk in chunks.items()
                    if wanted is None or name.partition(".")[0] in wanted
                )
    return round(1.1 * needed + footers)
