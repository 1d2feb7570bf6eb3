"""Files are held to one schema, by name, and nothing is dropped or changed in silence."""

from decimal import Decimal

import datasets
import pyarrow as pa
import pytest

from support.official import push
from support.parquet import parquet_bytes
from support.reading import column, failure, read, rows


@pytest.fixture
def shards(hub, repo_id):
    def put(*tables, card=None):
        files = {f"data/train-{index}.parquet": parquet_bytes(table) for index, table in enumerate(tables)}
        hub.put_files(repo_id, files | ({"README.md": card} if card else {}))
        return repo_id

    return put


def test_columns_and_fields_match_by_name_and_missing_ones_are_null(spark, shards):
    repo = shards(
        {"a": [1], "s": [{"x": 1, "y": "p"}], "l": [[{"u": 1, "v": 2}]]},
        {"s": [{"y": "q", "x": 2}], "a": [2], "l": [[{"v": 3}, None]]},
        {"s": [{"y": "r"}, None]},
    )
    df = read(spark, repo)

    assert rows(df) == [
        {"a": 1, "s": {"x": 1, "y": "p"}, "l": [{"u": 1, "v": 2}]},
        {"a": 2, "s": {"x": 2, "y": "q"}, "l": [{"u": None, "v": 3}, None]},
        {"a": None, "s": {"x": None, "y": "r"}, "l": None},
        {"a": None, "s": None, "l": None},
    ]
    assert column(df, "l.u") == [[1], [None, None], None, None]
    assert df.where("a is null").count() == 2


def test_other_types_are_cast_where_no_value_changes(spark, shards):
    repo = shards(
        {"n": [1], "x": [0.5], "t": ["a"], "d": pa.array([Decimal("1.50")], pa.decimal128(20, 2))},
        {"n": pa.array([2], pa.int8()), "x": pa.array([0.25], pa.float32()), "t": [7], "d": [3]},
        {"n": [3.0], "x": [4], "t": [True], "d": [Decimal("0.1")]},
    )

    assert [list(row.values()) for row in rows(read(spark, repo))] == [
        [1, 0.5, "a", Decimal("1.5")],
        [2, 0.25, "7", 3],
        [3, 4.0, "true", Decimal("0.1")],
    ]


def test_a_column_of_nulls_takes_its_type_from_a_later_file(spark, shards):
    repo = shards({"x": [None], "l": [[]]}, {"x": ["a"], "l": [[1]]}, {"x": [None], "l": [[None]]})
    df = read(spark, repo)

    assert df.dtypes == [("x", "string"), ("l", "array<bigint>")]
    assert rows(df) == [{"x": None, "l": []}, {"x": "a", "l": [1]}, {"x": None, "l": [None]}]


@pytest.mark.parametrize(
    ("first", "second", "named", "merged"),
    [
        ({"a": [1]}, {"a": [2], "b": ["x"]}, "'b'", [{"a": 1, "b": None}, {"a": 2, "b": "x"}]),
        ({"a": [{"x": 1}]}, {"a": [{"y": 2}]}, "'a.y'", [{"a": {"x": 1, "y": None}}, {"a": {"x": None, "y": 2}}]),
        ({"a": pa.array([1], pa.int32())}, {"a": [2**40]}, "'1099511627776'", [{"a": 1}, {"a": 2**40}]),
        ({"a": [1]}, {"a": [1.5]}, "'1.5'", [{"a": 1.0}, {"a": 1.5}]),
        ({"a": pa.array([1], pa.float32())}, {"a": [0.1]}, "'0.1'", [{"a": 1.0}, {"a": 0.1}]),
        ({"a": [0.5]}, {"a": ["1234567890123456789"]}, "'1234", [{"a": "0.5"}, {"a": "1234567890123456789"}]),
        ({"a": [1]}, {"a": ["007"]}, "'007'", [{"a": "1"}, {"a": "007"}]),
    ],
)
def test_a_late_column_or_wider_type_fails_unless_merged(spark, shards, first, second, named, merged):
    repo = shards(first, second)

    message = failure(read(spark, repo).collect)

    assert all(part in message for part in ("data/train-1.parquet", named, "mergeSchema"))
    assert rows(read(spark, repo, mergeSchema=True)) == merged


def test_the_users_schema_chooses_columns_and_types(spark, shards):
    repo = shards({"Id": pa.array([1], pa.int32()), "text": ["a"], "other": [0]})

    df = spark.read.format("huggingface").schema("text binary, id double not null, absent date").load(repo)

    assert rows(df) == [{"text": b"a", "id": 1.0, "absent": None}]
    wrong = spark.read.format("huggingface").schema("text array<int>").load(repo)
    assert "Column 'text'" in failure(wrong.collect)


def test_the_cards_features_give_types_labels_and_media(spark, shards):
    card = """---
dataset_info:
  features:
  - {name: label, dtype: {class_label: {names: [cat, dog]}}}
  - {name: image, dtype: image}
  - {name: score, dtype: float32}
---
"""
    df = read(spark, shards({"score": [0.1], "label": ["dog"], "image": ["a.png"]}, {"image": [b"png"]}, card=card))

    assert rows(df) == [
        {"label": 1, "image": {"bytes": None, "path": "a.png"}, "score": pytest.approx(0.1)},
        {"label": None, "image": {"bytes": b"png", "path": None}, "score": None},
    ]


@pytest.mark.parametrize(
    ("dtype", "text"), [("float64", "3d"), ("float32", "0x1p3"), ("{class_label: {names: [cat, dog]}}", "2")]
)
def test_text_that_is_not_of_the_declared_type_is_refused(spark, shards, dtype, text):
    card = f"---\ndataset_info:\n  features:\n  - {{name: x, dtype: {dtype}}}\n---\n"

    assert f"'{text}'" in failure(read(spark, shards({"x": [text]}, card=card)).collect)


def test_features_become_column_metadata(spark, repo_id):
    features = datasets.Features(
        {"label": datasets.ClassLabel(names=["no", "yes"]), "grid": datasets.Array2D((2, 1), "int16")}
    )
    push(repo_id, {"label": [1], "grid": [[[1], [2]]]}, features=features)

    for df in (read(spark, repo_id), read(spark, repo_id, data_dir="data")):
        assert rows(df) == [{"label": 1, "grid": [[1], [2]]}]
        assert '"names":["no","yes"]' in df.schema["label"].metadata["huggingface"]
        assert "Array2D" in df.schema["grid"].metadata["huggingface"]
