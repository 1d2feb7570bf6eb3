"""Spark's types and the features of `datasets`, as `load_dataset` sees them after a write."""

import datetime as dt
import json
import random
from decimal import Decimal

import datasets
import pytest
from datasets import ClassLabel, Features, Image, List, Value

from support.official import load, push
from support.reading import read
from support.writing import numbers, parquet_file, save, uploads

UTC = dt.timezone.utc

# SQL, the value that `datasets` gives, and its feature.
COLUMNS = {
    "flag": ("true", True, Value("bool")),
    "tiny": ("-128Y", -128, Value("int8")),
    "small": ("-3S", -3, Value("int16")),
    "real": ("float(1.5)", 1.5, Value("float32")),
    "infinite": ("double('-inf')", float("-inf"), Value("float64")),
    "text é.,;{}": ("'zh 中文'", "zh 中文", Value("string")),
    "raw": ("x'00ff'", b"\x00\xff", Value("binary")),
    "money": ("cast(-12.34 as decimal(5, 2))", Decimal("-12.34"), Value("decimal128(5, 2)")),
    "huge": (f"cast('-{'9' * 38}' as decimal(38, 0))", Decimal("-" + "9" * 38), Value("decimal128(38, 0)")),
    "old_day": ("date'1500-01-02'", dt.date(1500, 1, 2), Value("date32")),
    "moment": (
        "timestamp'1800-01-02 03:04:05.678901Z'",
        dt.datetime(1800, 1, 2, 3, 4, 5, 678901, UTC),
        Value("timestamp[us, tz=UTC]"),
    ),
    "span": ("interval 1 day 2 seconds", dt.timedelta(1, 2), Value("duration[us]")),
    "nothing": ("null", None, Value("null")),
    "no_items": ("array()", [], List(Value("null"))),
    "pairs": (
        "map('a', array(1, null), 'b', null)",
        [{"key": "a", "value": [1, None]}, {"key": "b", "value": None}],
        List({"key": Value("string"), "value": List(Value("int32"))}),
    ),
}


@pytest.mark.core
def test_every_ordinary_type_loads(spark, repo_id):
    # Spark 3 passes no interval to a source like this one.
    columns = {name: column for name, column in COLUMNS.items() if name != "span" or spark.version >= "4"}
    frame = numbers(spark, 0, 2).selectExpr(*(f"if(id = 0, {c[0]}, null) as `{name}`" for name, c in columns.items()))
    save(frame, repo_id)
    save(frame, repo_id, "append")

    loaded = load(repo_id)
    assert loaded.features == Features({name: column[2] for name, column in columns.items()})
    assert list(loaded) == [{name: column[1] for name, column in columns.items()}, dict.fromkeys(columns)] * 2
    assert read(spark, repo_id).drop("pairs").collect() == frame.drop("pairs").collect() * 2


def test_random_nested_rows_come_back_over_many_pages_and_row_groups(spark, hub, repo_id):
    rng = random.Random(1)

    def maybe(make):
        return None if rng.random() < 0.2 else make()

    def some(make):
        return maybe(lambda: [maybe(make) for _ in range(rng.randrange(4))])

    def turn():
        return {"role": maybe(lambda: rng.choice("ab")), "grid": some(lambda: some(lambda: rng.randrange(1 << 40)))}

    rows = [
        {"turns": some(turn), "inner": maybe(lambda: {"text": maybe(lambda: "é" * rng.randrange(300))})}
        for _ in range(3000)
    ]
    schema = "turns array<struct<role string, grid array<array<bigint>>>>, inner struct<text string>"
    save(
        spark.createDataFrame(rows, schema).coalesce(1),
        repo_id,
        data_page_size=2000,
        row_group_size=700,
        dictionary_pagesize_limit=9000,
    )

    assert parquet_file(hub, repo_id).read().to_pylist() == rows
    assert [row.asDict(recursive=True) for row in read(spark, repo_id).collect()] == rows


RICH = Features(
    {
        "id": Value("int64"),
        "image": Image(decode=False),
        "label": ClassLabel(names=["no", "yes"]),
        "tags": List(ClassLabel(names=["a", "b"])),
        "point": List(Value("float32"), length=2),
        "grid": datasets.Array2D((2, 1), "int32"),
        "small": Value("uint8"),
        "second": Value("timestamp[s]"),
    }
)


def rich_rows(count):
    return [
        {
            "id": index,
            "image": {"bytes": b"png", "path": "a.png"},
            "label": index % 2,
            "tags": [1],
            "point": [0.5, 1.5],
            "grid": [[1], [2]],
            "small": 255,
            "second": dt.datetime(2020, 1, 2, 3, 4, 5),
        }
        for index in range(count)
    ]


@pytest.fixture(scope="module")
def rich(new_id):
    repo_id = new_id()
    push(repo_id, rich_rows(3), features=RICH)
    return repo_id


@pytest.mark.parametrize("prefix", ["", "buckets/"])
def test_features_survive_a_filter_a_join_and_an_append(spark, rich, repo_id, prefix):
    source = read(spark, rich)
    save(source.filter("id < 2").join(spark.range(5), "id").orderBy("id"), prefix + repo_id)
    save(source.filter("id = 2"), prefix + repo_id, "append")

    loaded = load(prefix + repo_id)
    assert loaded.features == RICH
    assert list(loaded) == rich_rows(3)


def test_a_feature_that_its_values_no_longer_fit_is_dropped(spark, rich, repo_id):
    source = read(spark, rich).select("label", "point", "small", "tags")
    odd = spark.sql("select 7L, array(float(1)), -1S, array(0L)")
    save(source.union(odd), repo_id)

    assert load(repo_id).features == Features(
        {"label": Value("int64"), "point": List(Value("float32")), "small": Value("int16"), "tags": RICH["tags"]}
    )


def test_the_features_option_declares_images_and_labels(spark, repo_id):
    features = Features(
        {"photo": Image(decode=False), "name": ClassLabel(names=["cat", "dog"]), "index": ClassLabel(2)}
    )
    frame = spark.sql("select x'01' as photo, 'dog' as name, 0 as index, 'kept' as note")
    save(frame, repo_id, features=json.dumps(features.to_dict()))
    save(frame, repo_id, "append")

    loaded = load(repo_id)
    assert loaded.features == Features({**features, "note": Value("string")})
    assert list(loaded) == [{"photo": {"bytes": b"\x01", "path": None}, "name": 1, "index": 0, "note": "kept"}] * 2


def test_an_append_cannot_change_what_a_label_means(spark, hub, repo_id):
    def labels(*names):
        return json.dumps({"label": {"_type": "ClassLabel", "names": names}})

    save(spark.sql("select 1 as label"), repo_id, features=labels("no", "yes"))
    head = hub.head(repo_id)
    hub.traffic.clear()

    with pytest.raises(Exception, match=r"column 'label' is .*yes.*no"):
        save(spark.sql("select 1 as label"), repo_id, "append", features=labels("yes", "no"))
    assert uploads(hub) == 0
    with pytest.raises(Exception, match=r"'label' does not fit .* the label 2 is past the last one"):
        save(spark.sql("select 2 as label"), repo_id, "append")
    assert hub.head(repo_id) == head
