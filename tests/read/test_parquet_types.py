"""Every Parquet type and encoding gives pyarrow's rows."""

import datetime as dt
import io
import os
import random
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.parquet import parquet_bytes
from support.reading import column, comparable, read, rows

OTHER_WRITERS = sorted(Path(os.environ.get("SPARK_HF_SHARED_FILES", "/nonexistent")).glob("parquet-testing/*.parquet"))


def pyarrow_rows(source):
    table = pq.read_table(source, coerce_int96_timestamp_unit="us")
    return comparable(table.to_pylist(maps_as_pydicts="strict"))


@pytest.mark.parametrize("file", OTHER_WRITERS, ids=lambda file: file.stem)
def test_files_of_other_writers(spark, file):
    if spark.version.startswith("3.3") and "lz4_raw" in file.name:
        pytest.skip("the Parquet library of Spark 3.3 does not know LZ4_RAW")
    assert rows(read(spark, file.as_uri())) == pyarrow_rows(file)


@pytest.mark.core
def test_types_that_spark_lacks(spark, hub, repo_id):
    moment = dt.datetime(2024, 2, 29, 12, 30, 1, 123456, dt.timezone.utc)
    nanos = int(moment.timestamp()) * 10**9 + 123456789
    identifier = uuid.UUID(int=2**127 + 5)
    wide = Decimal("1234567890123456789012345678901234567890.50")
    cases = {
        "u8": (pa.array([255], pa.uint8()), "smallint", 255),
        "u16": (pa.array([65535], pa.uint16()), "int", 65535),
        "u32": (pa.array([2**32 - 1], pa.uint32()), "bigint", 2**32 - 1),
        "u64": (pa.array([2**64 - 1], pa.uint64()), "decimal(20,0)", 2**64 - 1),
        "half": (pa.array(np.array([-1.5], np.float16)), "float", -1.5),
        "ns": (pa.array([nanos], pa.timestamp("ns", "Asia/Tokyo")), "timestamp", moment),
        "before_1970": (pa.array([-1], pa.timestamp("ns", "UTC")), "timestamp", moment.fromtimestamp(-1e-6)),
        "seconds": (pa.array([86400], pa.timestamp("s", "UTC")), "timestamp", moment.fromtimestamp(86400)),
        "time_ms": (pa.array([dt.time(1, 2, 3, 4000)], pa.time32("ms")), "string", "01:02:03.004"),
        "time_ns": (pa.array([1], pa.time64("ns")), "string", "00:00:00.000000001"),
        "wait": (pa.array([90], pa.duration("s")), "interval day to second", dt.timedelta(seconds=90)),
        "waits": (
            pa.array([[1500]], pa.list_(pa.duration("ns"))),
            "array<interval day to second>",
            [dt.timedelta(microseconds=1)],
        ),
        "uuid": (pa.array([identifier.bytes], pa.uuid()), "string", identifier),
        "wide": (pa.array([wide], pa.decimal256(50, 2)), "string", str(wide)),
        "money": (pa.array([Decimal("-1.25")], pa.decimal128(30, 2)), "decimal(30,2)", Decimal("-1.25")),
        "nothing": (pa.nulls(1), "void", None),
        "old": (pa.array([dt.date(1000, 1, 1)]), "date", dt.date(1000, 1, 1)),
        "embedding": (pa.array([[1.0, 2.0]], pa.list_(pa.float32(), 2)), "array<float>", [1.0, 2.0]),
        "large": (pa.array([["a"]], pa.large_list(pa.large_string())), "array<string>", ["a"]),
        "json": (pa.array(['{"a":1}'], pa.json_()), "string", '{"a":1}'),
        "map": (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), "map<string,tinyint>", {"k": 1}),
        "category": (pa.array(["x"]).dictionary_encode(), "string", "x"),
        "a.b c": (pa.array([1]), "bigint", 1),
    }
    table = pa.table({name: case[0] for name, case in cases.items()})
    hub.put_files(repo_id, {"train.parquet": parquet_bytes(table)})

    df = read(spark, repo_id)

    assert dict(df.dtypes) == {name: case[1] for name, case in cases.items()}
    assert rows(df) == [comparable({name: case[2] for name, case in cases.items()})]
    assert "ColumnarToRow" in df._jdf.queryExecution().executedPlan().toString()


def test_every_half_precision_number(spark, hub, repo_id):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"x": pa.ListArray.from_arrays([0, 2**16], halves)})})

    assert comparable(column(read(spark, repo_id), "x")) == [comparable(halves.astype(float).tolist())]


def test_names_that_differ_only_by_case(spark, hub, repo_id):
    data = {"Text": ["upper"], "text": ["lower"], "id": [1], "s": [{"A": 1, "a": 2}]}
    hub.put_files(repo_id, {"train.parquet": parquet_bytes(data)})
    df = read(spark, repo_id)

    assert rows(df) == [{"Text": "upper", "text": "lower", "id": 1, "s": {"A": 1, "a": 2}}]
    assert rows(df.toDF("a", "b", "id", "s").where("id = 1").select("b", "a")) == [{"b": "lower", "a": "upper"}]


def random_type(rng, depth):
    kind = rng.choice(["list", "struct", "map", "scalar"]) if depth else "scalar"
    if kind == "list":
        return pa.list_(pa.field("element", random_type(rng, depth - 1), rng.random() < 0.7))
    if kind == "struct":
        return pa.struct([(f"f{i}", random_type(rng, depth - 1), rng.random() < 0.7) for i in range(rng.randint(1, 3))])
    if kind == "map":
        return pa.map_(pa.string(), random_type(rng, depth - 1))
    return rng.choice([pa.bool_(), pa.int32(), pa.int64(), pa.float32(), pa.float64(), pa.string(), pa.binary(3)])


def random_value(rng, kind, nullable=True):
    if nullable and rng.random() < 0.2:
        return None
    size = rng.choice([0, 1, 1, 2, 5])
    if pa.types.is_map(kind):
        return [(f"k{i}", random_value(rng, kind.item_type)) for i in range(size)]
    if pa.types.is_list(kind):
        return [random_value(rng, kind.value_type, kind.value_field.nullable) for _ in range(size)]
    if pa.types.is_struct(kind):
        return {field.name: random_value(rng, field.type, field.nullable) for field in kind}
    number = rng.randint(-1000, 1000)
    by_type = {pa.bool_(): number > 0, pa.string(): f"é{number}" * size, pa.binary(3): rng.randbytes(3)}
    return by_type.get(kind, number)


@pytest.mark.parametrize("seed", range(10))
def test_random_nested_schemas_in_any_page_layout(spark, hub, repo_id, seed):
    rng = random.Random(seed)
    kinds = [random_type(rng, rng.randint(0, 4)) for _ in range(6)]
    count = 5000 if seed == 0 else 400
    table = pa.table({f"c{i}": pa.array([random_value(rng, k) for _ in range(count)], k) for i, k in enumerate(kinds)})
    content = parquet_bytes(
        table,
        compression=["snappy", "zstd", "gzip", "none"][seed % 4],
        data_page_version=rng.choice(["1.0", "2.0"]),
        data_page_size=rng.choice([64, 1 << 20]),
        dictionary_pagesize_limit=rng.choice([200, 1 << 20]),
        write_batch_size=rng.choice([7, 1024]),
        row_group_size=count if seed == 0 else rng.choice([97, count]),
        use_dictionary=rng.random() < 0.7,
        write_page_checksum=True,
    )
    hub.put_files(repo_id, {"train.parquet": content})

    assert rows(read(spark, repo_id)) == pyarrow_rows(io.BytesIO(content))


def test_rarer_encodings(spark, hub, repo_id):
    numbers = [None if i % 7 == 0 else i * (-3) ** (i % 19) for i in range(900)]
    texts = [None if n is None else f"prefix {n}" for n in numbers]
    encodings = {"a": "DELTA_BINARY_PACKED", "b": "BYTE_STREAM_SPLIT", "c": "DELTA_BYTE_ARRAY"}
    encodings |= {"d": "DELTA_LENGTH_BYTE_ARRAY", "e": "DELTA_BYTE_ARRAY"}
    table = pa.table({"a": numbers, "b": numbers, "c": texts, "d": texts, "e": pa.nulls(900, pa.string())})
    content = parquet_bytes(table, use_dictionary=False, column_encoding=encodings, data_page_size=500)
    hub.put_files(repo_id, {"train.parquet": content})

    assert rows(read(spark, repo_id)) == table.to_pylist()
