"""Parquet files with false statistics, other calendars, cut pages and claims that would fill the heap."""

import datetime
import os
import struct
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.files import write_folder
from support.parquet import parquet_bytes
from support.reading import column, failure, read


@pytest.fixture
def odd(spark):
    folder = Path(os.environ.get("SPARK_HF_SHARED_FILES", "missing"), "odd-parquet")
    if not folder.is_dir():
        pytest.skip("SPARK_HF_SHARED_FILES is not set.")
    return lambda name: read(spark, folder / f"{name}.parquet")


def start_of_footer(content):
    return len(content) - 8 - struct.unpack("<i", content[-8:-4])[0]


def test_false_statistics_change_no_answer(odd):
    assert odd("polars-1.35-booleans").selectExpr("min(b)").first()[0] is True
    assert tuple(odd("polars-1.44-small-pages").selectExpr("count(s)", "max(s)").first()) == (3, "x")
    assert odd("pyarrow-5-categorical").selectExpr("count(cat)").first()[0] == 100
    assert odd("pyarrow-5-categorical").filter("cat IS NULL").count() == 100
    assert odd("fastparquet-categories").selectExpr("max(c)").first()[0] == 9
    assert odd("fastparquet-categories").filter("c = 9").count() == 2


@pytest.mark.parametrize(
    ("writer", "is_dictionary", "is_believed"),
    [
        ("parquet-cpp-arrow version 12.0.0", True, True),
        ("parquet-cpp-arrow version 8.0.0", False, True),
        ("parquet-cpp-arrow version 8.0.0", True, False),
        ("parquet-mr version 1.12.2", False, True),
        ("parquet-mr version 1.8.1", False, False),
        ("parquet-go version latest", False, False),
    ],
)
def test_statistics_are_believed_by_writer_and_version(spark, tmp_path, writer, is_dictionary, is_believed):
    texts = pa.array(["lowest", "topmost"])
    content = parquet_bytes({"text": texts.dictionary_encode() if is_dictionary else texts})
    own = pq.read_metadata(pa.py_buffer(content)).created_by
    # The footer comes to say that the largest value is "lowlier", which shows whether it is believed.
    footer_start = start_of_footer(content)
    footer = (
        content[footer_start:].replace(b"topmost", b"lowlier").replace(own.encode(), writer.ljust(len(own)).encode())
    )
    df = read(spark, write_folder(tmp_path, {"a.parquet": content[:footer_start] + footer}))

    assert df.filter("text = 'topmost'").count() == (0 if is_believed else 1)


def test_the_durations_of_fastparquet_are_durations(spark, tmp_path):
    fastparquet = pytest.importorskip("fastparquet")
    waits = [datetime.timedelta(hours=1), None, datetime.timedelta(hours=-50)]
    fastparquet.write(str(tmp_path / "a.parquet"), pa.table({"wait": waits}).to_pandas())

    assert column(read(spark, tmp_path), "wait") == waits


@pytest.mark.core
@pytest.mark.parametrize(
    ("mode", "stored"), [("LEGACY", "INT96"), ("LEGACY", "TIMESTAMP_MILLIS"), ("CORRECTED", "INT96")]
)
def test_old_dates_read_as_spark_wrote_them(spark, tmp_path, mode, stored):
    days = ["1500-06-15", "0001-01-01", "1582-10-15", "2020-02-29"]
    written = spark.sql(f"SELECT date(d) day, array(timestamp(d)) times FROM (SELECT explode(array{tuple(days)}) d)")
    settings = {"datetimeRebaseModeInWrite": mode, "int96RebaseModeInWrite": mode, "outputTimestampType": stored}
    try:
        for name, value in settings.items():
            spark.conf.set(f"spark.sql.parquet.{name}", value)
        written.coalesce(1).write.parquet(str(tmp_path / "data"))
    finally:
        for name in settings:
            spark.conf.unset(f"spark.sql.parquet.{name}")

    df = read(spark, tmp_path / "data")

    assert df.selectExpr("string(day)", "string(times[0])").collect() == [(day, f"{day} 00:00:00") for day in days]
    assert df.filter("day = '1500-06-15'").count() == 1
    assert df.selectExpr("string(min(day))").first()[0] == "0001-01-01"


@pytest.mark.core
def test_brotli_pages_are_read(spark, tmp_path):
    texts = [f"the quick brown fox {index}" for index in range(3000)]
    write_folder(tmp_path, {"a.parquet": parquet_bytes({"text": texts}, compression="brotli", data_page_size=4096)})

    assert column(read(spark, tmp_path), "text") == texts


def varint(number):
    """A number as Thrift writes it, always in five bytes so that it can take another's place."""
    return bytes(2 * number >> shift & 0x7F | (0x80 if shift < 28 else 0) for shift in range(0, 35, 7))


def with_footer(footer):
    return b"PAR1" + footer + struct.pack("<i", len(footer)) + b"PAR1"


def zeros(size, columns=1):
    cell = pa.array([bytes(size)])
    data = {f"c{index}": cell for index in range(columns)}
    return parquet_bytes(data, compression="zstd", use_dictionary=False, write_statistics=False)


def page_that_claims(size):
    content = zeros(2**27)
    # The page's header starts with its type and its size, and the footer has the sizes of the column and the group.
    page, total = content[7:12], varint(pq.read_metadata(pa.py_buffer(content)).row_group(0).total_byte_size)
    assert content.count(total) == 2
    return content.replace(page, varint(size)).replace(total, varint(size + 100))


def one_list(values):
    return parquet_bytes({"list": pa.ListArray.from_arrays([0, len(values)], values)}, compression="zstd")


def repeated_string():
    indices = pa.repeat(pa.scalar(0, pa.int32()), 3000)
    return one_list(pa.DictionaryArray.from_arrays(indices, pa.array(["x" * 2**20])))


BOMBS = {
    "a page that claims 2 GB": lambda: page_that_claims(2_000_000_000),
    "a value of 200 MB": lambda: zeros(200 << 20),
    "nine values of 40 MB": lambda: zeros(40 << 20, columns=9),
    "a list of 20 million": lambda: one_list(pa.nulls(20_000_000, pa.int8())),
    "a list that repeats a long string": repeated_string,
    "a footer that claims a list of 2^31": lambda: with_footer(b"\x15\x02\x19\xfc\xff\xff\xff\xff\x07"),
    "a footer that claims a string of 2 GB": lambda: with_footer(b"\x68\xff\xff\xff\xff\x07"),
    "a footer of nested structs": lambda: with_footer(b"\xfc" * 200_000),
    "a footer of nested lists": lambda: with_footer(b"\xf9" + b"\x19" * 200_000),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_small_file_cannot_fill_the_heap(spark, tmp_path, bomb):
    assert spark._jvm.Runtime.getRuntime().maxMemory() <= 1 << 30
    write_folder(tmp_path, {"bomb.parquet": BOMBS[bomb]()})

    message = failure(lambda: read(spark, tmp_path).write.format("noop").mode("append").save())

    assert "'bomb.parquet'" in message
    assert ("its metadata are" if "footer" in bomb else "HF_LIMIT_EXCEEDED") in message


def test_tasks_take_turns_with_values_that_nearly_reach_the_limit(spark, tmp_path):
    df = read(spark, write_folder(tmp_path, {"a.parquet": zeros(130 << 20)}))

    lengths = df.union(df).selectExpr("length(c0)").collect()

    assert lengths == [(130 << 20,)] * 2


def test_a_list_whose_last_page_is_missing_is_not_read_short(spark, tmp_path):
    lists = pa.array([list(range(5000))], pa.list_(pa.int64()))
    content = parquet_bytes({"list": lists}, compression="none", use_dictionary=False)
    # The footer says that the column has one more value than its pages hold.
    footer_start = start_of_footer(content)
    footer = content[footer_start:].replace(b"\x16\x90\x4e", b"\x16\x92\x4e", 1)
    write_folder(tmp_path, {"a.parquet": content[:footer_start] + footer})

    assert "a column ends early" in failure(read(spark, tmp_path).collect)


@pytest.mark.parametrize("codec", ["snappy", "gzip", "zstd", "lz4", "brotli"])
def test_a_cut_page_is_an_error(spark, tmp_path, codec):
    content = bytearray(parquet_bytes({"id": range(8)}, compression=codec, use_dictionary=False))
    # The third field of the first page's header is its stored size.
    at = content.index(b"\x15", 7) + 1
    assert content[at] < 0x80
    content[at] -= 2
    write_folder(tmp_path, {"a.parquet": bytes(content)})

    assert "'a.parquet'" in failure(read(spark, tmp_path).collect)
