"""The option `hive_partitioning`."""

import datetime

import pyarrow as pa
import pytest

from support.files import arrow_bytes, json_lines, tar_bytes
from support.parquet import parquet_bytes
from support.reading import column, failure, read, rows
from support.streams import drain, stream
from support.writing import save

FOLDERS = ["lang=de/year=2023", "lang=en%2FUS/year=2024", "lang=__HIVE_DEFAULT_PARTITION__/year=2024"]
FORMATS = {
    "parquet": lambda id: parquet_bytes({"id": [id]}),
    "arrow": lambda id: arrow_bytes(pa.table({"id": [id]})),
    "jsonl": lambda id: json_lines({"id": id}),
    "csv": lambda id: f"id\n{id}\n",
    "tar": lambda id: tar_bytes({"a.txt": str(id).encode()}),
    "png": lambda id: bytes([id]),
}


def hive(spark, path, **options):
    return read(spark, path, hive_partitioning=True, **options)


@pytest.mark.parametrize("extension", FORMATS)
def test_folders_become_columns_that_skip_files(spark, hub, repo_id, extension):
    hub.put_files(repo_id, {f"{folder}/a.{extension}": FORMATS[extension](id) for id, folder in enumerate(FOLDERS)})
    frame = hive(spark, repo_id)
    assert frame.dtypes[-2:] == [("lang", "string"), ("year", "bigint")]
    hub.traffic.clear()
    assert [(row.lang, row.year) for row in frame.filter("year > 2023 AND lang LIKE 'en%'").collect()] == [
        ("en/US", 2024)
    ]
    assert column(frame.filter("year % 2 = 0 AND upper(lang) RLIKE 'EN'"), "year") == [2024]
    assert hub.traffic.requests(path="2023") == hub.traffic.requests(path="HIVE") == 0
    found = frame.select("year", "_metadata.row_index", "lang").collect()
    assert [tuple(row) for row in found] == [(2024, 0, None), (2023, 0, "de"), (2024, 0, "en/US")]


def test_a_type_is_guessed_only_if_it_keeps_the_spelling(spark, hub, repo_id):
    hub.put_files(repo_id, {"month=01/day=2024-02-29/version=1.10/rate=0.5/a.csv": "id\n1\n"})
    day = datetime.date(2024, 2, 29)
    assert rows(hive(spark, repo_id)) == [{"id": 1, "month": "01", "day": day, "version": "1.10", "rate": 0.5}]
    reader = spark.read.format("huggingface").option("hive_partitioning", True)
    assert rows(reader.schema("month int, id int").load(repo_id).filter("month = 1")) == [{"month": 1, "id": 1}]
    assert column(reader.schema("month int").load(repo_id), "month") == [1]
    assert "[HF_VALUE_DOES_NOT_FIT]" in failure(lambda: reader.schema("day int").load(repo_id).collect())


def test_a_folder_outranks_the_column_in_its_files(spark, hub, repo_id):
    hub.put_files(repo_id, {f"part={id}/a.parquet": parquet_bytes({"part": [9], "id": [id]}) for id in (1, 2)})
    frame = hive(spark, repo_id)
    assert rows(frame.filter("part + 1 = 3 AND part = 2")) == [{"part": 2, "id": 2}]
    assert tuple(frame.selectExpr("max(part)").first()) == (2,)

    hub.put_files(repo_id, {"stray.parquet": parquet_bytes({"part": [3], "id": [3]})})
    assert "'stray.parquet' lies in no folder 'part=...'" in failure(lambda: hive(spark, repo_id))


def test_our_own_partitions_keep_their_values(spark, repo_id):
    values = ["a/b%", "x" * 300]
    save(spark.createDataFrame(enumerate(values), "id long, key string"), repo_id, partition_by=["key"])
    assert sorted(column(hive(spark, repo_id), "key")) == values


def test_a_stream_gives_the_folders_of_new_files(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, {"day=1/a.csv": "id\n1\n"})
    frame = stream(spark, repo_id, hive_partitioning=True)
    hub.put_files(repo_id, {"day=2/a.csv": "id\n2\n"})
    assert drain(frame, tmp_path, "day") == [[1, 2]]
