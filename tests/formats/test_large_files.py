"""Files that are cut into parts, and datasets too large to be sampled whole."""

import csv
import gzip
import io
import json
import random

import pytest

from support.files import json_lines, write_folder
from support.formats import table
from support.reading import column, failure, read


@pytest.fixture
def part_bytes(spark):
    yield lambda count: spark.conf.set("spark.sql.files.maxPartitionBytes", count)
    spark.conf.unset("spark.sql.files.maxPartitionBytes")


def filled_partitions(df):
    return df.selectExpr("spark_partition_id()").distinct().count()


def tricky_rows(count):
    generator = random.Random(count)
    pieces = ["x", "é", '"', ",", "\n", "}\n{", '\n7,"a"\n', "y" * 300]
    return [(id, "x" + "".join(generator.choices(pieces, k=generator.randrange(6)))) for id in range(count)]


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows([("id", "text"), *rows])
    return out.getvalue()


def as_objects(rows):
    return [{"id": id, "text": text} for id, text in rows]


LAYOUTS = {
    "lines.jsonl": (lambda rows: json_lines(*as_objects(rows)), True),
    "indented.json": (lambda rows: "\r\n".join(json.dumps(row, indent=0) for row in as_objects(rows)), True),
    "quoted.csv": (as_csv, True),
    "list.json": (lambda rows: "[\n" + ",\n".join(map(json.dumps, as_objects(rows))) + "\n]", False),
    "gzip-under-a-plain-name.csv": (lambda rows: gzip.compress(as_csv(rows).encode(), 0), False),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_row_is_in_exactly_one_part(spark, tmp_path, part_bytes, name):
    write, is_split = LAYOUTS[name]
    rows = tricky_rows(2000)
    part_bytes(40_000)
    df = read(spark, write_folder(tmp_path, {name: write(rows)}))
    assert table(df)[1] == rows
    assert (filled_partitions(df) > 2) == is_split


def test_text_is_split_and_slices_and_row_numbers_still_hold(spark, tmp_path, part_bytes):
    texts = [f"line {number}" for number in range(1000)]
    path = write_folder(tmp_path, {"a.txt": "\r\n".join(texts)})
    part_bytes(2000)
    assert filled_partitions(read(spark, path)) > 2
    assert column(read(spark, path), "text") == texts
    assert column(read(spark, path, split="train[250:-3]"), "text") == texts[250:-3]
    assert column(read(spark, path), "_metadata.row_index") == list(range(1000))


def test_a_csv_without_quotes_is_split_and_a_late_quoted_line_break_is_safe(spark, tmp_path, part_bytes):
    rows = [(id, "x" * 1000) for id in range(5000)]
    rows[2500] = (2500, "0,fake\n" * 100_000)
    part_bytes(1_000_000)
    df = read(spark, write_folder(tmp_path, {"a.csv": as_csv(rows)}))
    assert table(df.selectExpr("id", "length(text)"))[1] == [(id, len(text)) for id, text in rows]
    assert filled_partitions(df) > 2


def test_a_huge_late_quoted_value_is_never_misread(spark, tmp_path, part_bytes):
    rows = [(id, "x" * 1000) for id in range(300)] + [(300, "0,fake\n" * 500_000)]
    path = write_folder(tmp_path, {"a.csv": as_csv(rows)})
    part_bytes(1_000_000)
    assert "multiLine=true" in failure(read(spark, path).count)
    assert column(read(spark, path, multiLine=True)) == list(range(301))


def large(suffix, odd_row_at, odd):
    """24 MB, with one row unlike the rest."""
    rows = [{"id": id, "text": "x" * 2000} for id in range(12_000)]
    rows[odd_row_at] |= odd
    return json_lines(*rows) if suffix == "jsonl" else as_csv(row.values() for row in rows)


def test_load_reads_a_sample_that_includes_the_tail(spark, hub, repo_id):
    content = large("jsonl", -1, {"id": 0.5, "late": True})
    hub.put_files(repo_id, {"a.jsonl": content, "b.jsonl": content})
    hub.traffic.clear()
    df = read(spark, repo_id)
    assert hub.traffic.downloaded() < 13_000_000
    assert df.dtypes == [("id", "double"), ("text", "string"), ("late", "boolean")]
    assert df.where("late").count() == 2


@pytest.mark.parametrize(
    ("suffix", "odd", "named"),
    [
        ("jsonl", {"late": 1}, "'late'"),
        ("jsonl", {"id": 0.5}, "'id' holds 0.5"),
        ("csv", {"id": "007"}, "'id' holds '007'"),
    ],
)
def test_what_the_sample_missed_fails_and_merge_schema_reads_it(spark, tmp_path, suffix, odd, named):
    path = write_folder(tmp_path, {f"a.{suffix}": large(suffix, 11_000, odd)})
    message = failure(lambda: column(read(spark, path)))
    assert all(part in message for part in (f"'a.{suffix}'", named, "mergeSchema=true")), message
    [(name, value)] = odd.items()
    assert column(read(spark, path, mergeSchema=True), name)[11_000] == value
