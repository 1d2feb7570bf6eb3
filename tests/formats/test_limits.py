"""Small files that would take all of the 1 GB heap, or minutes, are read or refused with their name."""

import gzip
import json

import pytest

from support.files import write_folder
from support.reading import failure, read

MIB = 2**20


def packed(start, piece, mebibytes, end):
    """As members of one gzip file, which are quick to make."""
    return gzip.compress(start) + gzip.compress(piece * (MIB // len(piece)), 1) * mebibytes + gzip.compress(end)


LINE_BREAKS = packed(b"a\n", b"\n", 1000, b"")

REFUSED = {
    "numbers.jsonl.gz": (packed(b'{"a": [', b"1,", 20, b"1]}"), "JVM's memory"),
    "string.jsonl.gz": (packed(b'{"a": "', b"x", 100, b'"}'), "JVM's memory"),
    "wide.jsonl.gz": (
        packed(b'{"a": [' + json.dumps(dict.fromkeys(range(900), 1)).encode(), b",{}", 1, b"]}"),
        "JVM's memory",
    ),
    "breaks.csv.gz": (LINE_BREAKS, "empty lines"),
    "breaks.txt.gz": (LINE_BREAKS, "empty lines"),
    "header.csv.gz": (packed(b"", b"x", 20, b"\n1\n"), "too long for a header"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_past_a_limit_is_refused(spark, tmp_path, name):
    content, cause = REFUSED[name]
    # With this option, objects that differ in their keys make a struct.
    options = {"on_mixed_types": "None"} if name.startswith("wide") else {}
    path = write_folder(tmp_path, {name: content})
    message = failure(lambda: read(spark, path, **options).write.format("noop").mode("append").save())
    assert f"'{name}'" in message and cause in message, message


def test_many_files_with_a_huge_row_are_not_sampled_at_once(spark, tmp_path):
    content = packed(b"a\n", b"x", 130, b"\n")
    path = write_folder(tmp_path, {f"{n}.csv.gz": content for n in range(6)})
    assert "limit of 128 MiB" in failure(lambda: read(spark, path))


def test_a_conll_line_of_millions_of_words_is_read(spark, tmp_path):
    assert read(spark, write_folder(tmp_path, {"a.conll.gz": packed(b"", b"a ", 60, b"")})).collect() == [(["a"],)]


def test_columns_with_too_many_fields_between_them_are_json_text(spark, tmp_path):
    inner = dict.fromkeys(map(str, range(300)), 1)
    df = read(spark, write_folder(tmp_path, {"a.json": json.dumps(dict.fromkeys(map(str, range(100)), inner))}))
    assert [json.loads(value) for value in df.first()] == [inner] * 100


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", 'n\n"{}"\n'), ("a.jsonl", '{{"n": "{}"}}')], ids=["csv", "json"]
)
def test_millions_of_digits_are_no_number(spark, tmp_path, name, content):
    path = write_folder(tmp_path, {name: content.format("7" * 2_000_000)})
    assert read(spark, path).dtypes == [("n", "string")]
    message = failure(spark.read.format("huggingface").schema("n decimal(38,0)").load(str(path)).collect)
    assert f"'{name}'" in message and "2000000" in message, message
