"""Arrow streams and files, compared with pyarrow and `datasets`."""

import datetime
import json
import random
import uuid
from decimal import Decimal

import datasets
import numpy as np
import pyarrow as pa
import pytest

from support.files import STORES, arrow_bytes, store, write_folder
from support.official import load_rows
from support.reading import column, comparable, failure, read, rows

MOMENT = datetime.datetime(2024, 2, 29, 1, 2, 3)
WORDS = pa.dictionary(pa.int8(), pa.string())

# Each column's type and a value. Rows take the value or null at random.
COLUMNS = {
    "null": (pa.null(), None),
    "bool": (pa.bool_(), True),
    **{f"int{bits}": (getattr(pa, f"int{bits}")(), -(2 ** (bits - 1))) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (getattr(pa, f"uint{bits}")(), 2**bits - 1) for bits in (8, 16, 32, 64)},
    "half": (pa.float16(), np.float16(-1.5)),
    "float": (pa.float32(), -0.25),
    "double": (pa.float64(), 0.1),
    "small_decimal": (pa.decimal128(9, 2), Decimal("-12.34")),
    "wide_decimal": (pa.decimal256(38, 2), Decimal("-" + "9" * 30 + ".50")),
    "date32": (pa.date32(), datetime.date(1500, 1, 2)),
    "date64": (pa.date64(), datetime.date(1969, 12, 31)),
    "seconds": (pa.timestamp("s"), MOMENT),
    "zoned": (pa.timestamp("ms", "Asia/Tokyo"), MOMENT),
    "duration": (pa.duration("ms"), datetime.timedelta(days=-1, milliseconds=5)),
    "string": (pa.string(), "é😀"),
    "large_string": (pa.large_string(), ""),
    "short_view": (pa.string_view(), "twelve bytes"),
    "long_view": (pa.binary_view(), b"more than twelve bytes"),
    "fixed": (pa.binary(3), b"\0\1\2"),
    "uuid": (pa.uuid(), uuid.UUID(int=5).bytes),
    "json": (pa.json_(), '{"a": 1}'),
    "words": (WORDS, "cat"),
    "list": (pa.list_(pa.large_list(pa.int32())), [[1, None], None, []]),
    "fixed_list": (pa.list_(pa.float32(), 2), [1.0, None]),
    "struct": (pa.struct({"a": pa.list_(WORDS), "b": pa.struct({"c": pa.bool_()})}), {"a": ["x", None], "b": None}),
    "map": (pa.map_(pa.string(), pa.int64()), [("k", 1), ("l", None)]),
}


@pytest.mark.core
@pytest.mark.parametrize(("kind", "compression"), [("stream", None), ("stream", "zstd"), ("file", "lz4")])
def test_every_type_gives_pyarrows_values(spark, tmp_path, kind, compression):
    rng = random.Random(1)
    table = pa.table(
        {
            name: pa.array([rng.choice([value, None]) for _ in range(20)], type)
            for name, (type, value) in COLUMNS.items()
        }
    )
    write_folder(tmp_path, {"a.arrow": arrow_bytes(table, kind, 7, compression=compression)})

    assert rows(read(spark, tmp_path)) == comparable(table.to_pylist(maps_as_pydicts="strict"))


def test_types_that_spark_lacks_are_presented_as_for_parquet(spark, tmp_path):
    columns = {
        "time": pa.array([3_723_500], pa.time32("ms")),
        "nanos": pa.array([-1], pa.timestamp("ns")),
        "huge": pa.array([Decimal("1" * 45)], pa.decimal256(50, 0)),
    }
    write_folder(tmp_path, {"a.arrow": arrow_bytes(pa.table(columns), use_legacy_format=True)})

    last = datetime.datetime(1969, 12, 31, 23, 59, 59, 999999)
    assert rows(read(spark, tmp_path)) == [{"time": "01:02:03.5", "nanos": last, "huge": "1" * 45}]


@pytest.mark.parametrize("kind", STORES)
def test_a_saved_dataset_keeps_its_splits_order_and_features(spark, hub, repo_id, tmp_path, kind):
    label, grid = datasets.ClassLabel(names=["no", "yes"]), datasets.Array2D((1, 2), "int32")
    features = datasets.Features({"id": datasets.Value("int64"), "label": label, "grid": grid})
    data = datasets.Dataset.from_list([{"id": n, "label": n % 2, "grid": [[n, 1]]} for n in range(9000)], features)
    saved = tmp_path / "saved"
    datasets.DatasetDict(train=data, test=data.select([3])).save_to_disk(saved, num_shards={"train": 2, "test": 1})
    files = {str(path.relative_to(saved)): path.read_bytes() for path in saved.rglob("*.*")}
    path = store(kind, files, hub, repo_id, tmp_path / "copy")

    assert rows(read(spark, path)) == data.to_list()
    assert rows(read(spark, path, split="test")) == load_rows(
        tmp_path / "saved", split="test", data_files={"test": "test/*.arrow"}
    )
    assert json.loads(read(spark, path).schema["label"].metadata["huggingface"])["names"] == ["no", "yes"]


def test_files_are_matched_by_name_and_a_late_column_is_never_dropped(spark, tmp_path):
    first = pa.table({"id": [1], "text": pa.array([None], pa.null())})
    second = pa.table({"text": ["b"], "id": pa.array([2], pa.int32())})
    write_folder(tmp_path, {"a.arrow": arrow_bytes(first, "file"), "b.arrow": arrow_bytes(second)})
    assert rows(read(spark, tmp_path)) == [{"id": 1, "text": None}, {"id": 2, "text": "b"}]

    write_folder(tmp_path, {"c.arrow": arrow_bytes(pa.table({"id": [3], "late": [True]}), "file")})
    assert "'c.arrow' has the column 'late'" in failure(read(spark, tmp_path).collect)
    assert column(read(spark, tmp_path, mergeSchema=True), "late") == [None, None, True]


@pytest.mark.parametrize("kind", ["stream", "file"])
def test_large_columns_are_fetched_only_when_selected(spark, hub, repo_id, kind):
    rng = random.Random(2)
    table = pa.table({"blob": [rng.randbytes(1 << 20) for _ in range(9)], "id": range(9)})
    hub.put_files(repo_id, {"a.arrow": arrow_bytes(table, kind, 3)})
    hub.traffic.clear()

    df = read(spark, repo_id)

    assert column(df) == list(range(9))
    assert hub.traffic.downloaded() < 1 << 20
    assert comparable(column(df, "blob")) == table["blob"].to_pylist()
    assert df.rdd.getNumPartitions() == (2 if kind == "file" else 1)


def test_large_compressed_buffers_are_read_whole(spark, tmp_path):
    table = pa.table({"id": range(100_000)})
    write_folder(tmp_path, {"a.arrow": arrow_bytes(table, "file", compression="lz4")})

    assert read(spark, tmp_path).selectExpr("sum(id)").first()[0] == sum(range(100_000))


@pytest.mark.parametrize("kind", ["stream", "file"])
def test_a_damaged_file_is_named(spark, tmp_path, kind):
    whole = arrow_bytes(pa.table({"id": range(1000)}), kind, 100)
    for content in (whole[:5000], b"id\n1\n2\n3\n", b""):
        write_folder(tmp_path, {"a.arrow": whole, "b.arrow": content})

        assert "File 'b.arrow'" in failure(read(spark, tmp_path).collect)
