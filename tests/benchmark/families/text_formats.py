"""Scans of JSON, CSV and text. Spark's own readers are given the schema; the connector has to find it."""

import gzip
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmark.content import CHAT, prose
from benchmark.data import Data
from benchmark.jobs import Job
from benchmark.queries import OTHER_INTERFACES, Query, read_job

TITLE = "Reading JSON, CSV and text"

CHAT_SCHEMA = (
    "id bigint, conversations array<struct<from: string, value: string>>, "
    "label struct<ability: array<string>, category: string>, langdetect string, source string, reward double"
)
REVIEW_SCHEMA = "id bigint, title string, review string, stars bigint, score double"
SCAN = Query(scan=True)


def reviews(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    count = len(ids)
    texts = {"title": prose(random, count, 4), "review": prose(random, count, 40)}
    return pa.table({"id": ids, **texts, "stars": random.integers(1, 6, count), "score": random.random(count).round(6)})


def write_json_lines(table: pa.Table, path: Path) -> None:
    content = "".join(json.dumps(row) + "\n" for row in table.to_pylist()).encode()
    path.write_bytes(gzip.compress(content, 6) if path.suffix == ".gz" else content)


def write_json_list(table: pa.Table, path: Path) -> None:
    path.write_text(json.dumps(table.to_pylist(), indent=2))


def write_text(table: pa.Table, path: Path) -> None:
    path.write_text("".join(line + "\n" for line in table["review"].to_pylist()))


def local(format: str, schema: str, **options: Any) -> Callable[[Any, Path], Any]:
    return lambda spark, folder: spark.read.load(str(folder / "data"), format, schema, **options)


def local_text(spark: Any, folder: Path) -> Any:
    return spark.read.text(str(folder / "data")).toDF("text")


def job(name: str, title: str, data: Data, query: Query, read_local: Callable[[Any, Path], Any]) -> Job:
    return read_job(name, title, data, query, read_local=read_local, without=OTHER_INTERFACES)


GZIPPED = replace(CHAT, name="chat-jsonl-gz", rows=200_000, suffix=".jsonl.gz", write=write_json_lines)
ONE_FILE = replace(GZIPPED, name="chat-jsonl", files=1, suffix=".jsonl")
LIST = replace(ONE_FILE, name="chat-json", rows=50_000, suffix=".json", write=write_json_list)
CSV = Data("reviews-csv", reviews, rows=600_000, files=1, suffix=".csv", write=pyarrow.csv.write_csv)
TEXT = replace(CSV, name="reviews-text", suffix=".txt", write=write_text)

JOBS = [
    job("jsonl-gz", "8 gzipped JSON Lines files", GZIPPED, SCAN, local("json", CHAT_SCHEMA)),
    job("jsonl", "One JSON Lines file", ONE_FILE, SCAN, local("json", CHAT_SCHEMA)),
    job("jsonl-column", "One column of it", ONE_FILE, Query(count_by=("source",)), local("json", CHAT_SCHEMA)),
    job("json-list", "One indented JSON list", LIST, SCAN, local("json", CHAT_SCHEMA, multiLine=True)),
    job("csv", "One CSV file", CSV, SCAN, local("csv", REVIEW_SCHEMA, header=True, escape='"')),
    job("text", "Search one text file", TEXT, Query(where=("text", "absent"), count_by=()), local_text),
]
