"""Every stored type under every declared feature, in reads, writes and exports, with `datasets` as the oracle."""

import datetime as dt
import json
import re
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import ClassLabel, Features, Value
from datasets.table import cast_array_to_feature

from spark_huggingface import to_dataset
from support.files import arrow_bytes, json_lines
from support.official import load
from support.reading import failure, read
from support.writing import save

NOON = dt.datetime(2024, 1, 2, 12)

STORED = {
    "true": pa.array([True]),
    "one": pa.array([1], pa.int8()),
    "ninety": pa.array([90]),
    "negative": pa.array([-2]),
    "large": pa.array([2**53 + 1]),
    "unsigned": pa.array([2**64 - 1], pa.uint64()),
    "whole": pa.array([3.0]),
    "tenth": pa.array([0.1]),
    "vast": pa.array([1e300]),
    "single": pa.array([0.25], pa.float32()),
    "money": pa.array([Decimal("1.50")], pa.decimal128(5, 2)),
    "digits": pa.array(["2019"]),
    "fraction": pa.array(["0.5"]),
    "suffixed": pa.array(["3d"]),
    "signed": pa.array(["-2"]),
    "name": pa.array(["pos"]),
    "iso_day": pa.array(["2024-01-02"]),
    "iso_time": pa.array(["2024-01-02 12:00:00"]),
    "bytes": pa.array([b"pos"]),
    "day": pa.array([NOON.date()]),
    "noon": pa.array([NOON]),
    "moment": pa.array([NOON.replace(microsecond=500)]),
    "span": pa.array([dt.timedelta(seconds=90)]),
}

DECLARED = {
    **{name: Value(name) for name in ("bool", "int8", "int32", "int64", "uint8", "uint64")},
    **{name: Value(name) for name in ("float16", "float32", "float64", "string", "large_string", "binary", "date32")},
    "decimal": Value("decimal128(5, 2)"),
    "wide_decimal": Value("decimal256(50, 3)"),
    "three_bytes": Value("fixed_size_binary[3]"),
    "seconds": Value("timestamp[s]"),
    "nanos": Value("timestamp[ns]"),
    "lasting_seconds": Value("duration[s]"),
    "lasting_nanos": Value("duration[ns]"),
    "label": ClassLabel(names=["neg", "pos"]),
}

NUMBERS = ["one", "ninety", "negative", "large", "unsigned", "whole", "tenth", "vast", "single", "money"]

# `datasets` takes these, though they change the value or make no sense. The connector refuses them.
CHANGED = {
    *((stored, "bool") for stored in NUMBERS if stored != "one"),
    *(("vast", declared) for declared in ("float16", "float32")),
    *((stored, "float16") for stored in ("large", "unsigned")),
    *((stored, "date32") for stored in ("noon", "moment")),
    *((stored, "label") for stored in ("whole", "noon", "moment", "span")),
    ("large", "seconds"),  # Past the range of Spark's timestamps, as is the next.
    ("large", "lasting_seconds"),
}

# `datasets` refuses these, and a read keeps the value: its Spark type holds it as it is, or Arrow lacks the cast.
KEPT = {
    "wide_decimal": ["bytes", "iso_day", "iso_time", "name", "suffixed", "true"],
    "three_bytes": ["digits", "iso_day", "iso_time", "signed", "suffixed"],
    "label": ["large", "ninety"],
    "seconds": ["moment", "one"],
    "int32": ["span"],
    "int64": ["day"],
    "uint64": ["day", "moment", "noon", "span"],
    "float16": ["money", "true"],
    "decimal": ["negative", "ninety", "true"],
    "date32": ["negative", "ninety", "one"],
    "nanos": ["one"],
    "lasting_seconds": ["digits", "one", "signed"],
    "lasting_nanos": ["digits", "one", "signed"],
}

CASES = [(stored, declared) for stored in STORED for declared in DECLARED]


def oracle(stored, declared):
    """The column that `datasets` makes, or nothing if it refuses or changes the value."""
    try:
        return None if (stored, declared) in CHANGED else cast_array_to_feature(STORED[stored], DECLARED[declared])
    except (ValueError, TypeError, NotImplementedError):
        return None


EXPECTED = {f"{stored}_as_{declared}": oracle(stored, declared) for stored, declared in CASES}
TAKEN = {name: column for name, column in EXPECTED.items() if column is not None}
FEATURES = Features({f"{s}_as_{d}": DECLARED[d] for s, d in CASES if f"{s}_as_{d}" in TAKEN})
SOURCE = pa.table({name: STORED[name.split("_as_")[0]] for name in TAKEN})


def option(features):
    return json.dumps(Features(features).to_dict())


def differences(table, expected):
    return {name: (table[name][0], column[0]) for name, column in expected.items() if table[name][0] != column[0]}


def as_read(column):
    """Spark's times end at microseconds."""
    if pa.types.is_temporal(column.type) and getattr(column.type, "unit", None) == "ns":
        return pa.array([column[0].value // 1000 * 1000], column.type)
    return column


@pytest.fixture(scope="module")
def rows(spark, tmp_path_factory):
    """The stored values in Spark's own types, in a column for each case that `datasets` takes."""
    path = tmp_path_factory.mktemp("matrix") / "train.parquet"
    pq.write_table(SOURCE, path)
    return read(spark, path)


@pytest.mark.parametrize("extension", ["parquet", "arrow"])
def test_a_read_casts_as_datasets_does(spark, tmp_path, extension):
    path = tmp_path / f"train.{extension}"
    if extension == "parquet":
        pq.write_table(SOURCE, path)
    else:
        path.write_bytes(arrow_bytes(SOURCE))

    table = to_dataset(read(spark, path, features=option(FEATURES)), cache_dir=tmp_path / "cache").data.table

    assert differences(table, {name: as_read(column) for name, column in TAKEN.items()}) == {}


def test_a_text_read_casts_as_datasets_does(spark, tmp_path):
    row = {name: value for name, value in SOURCE.to_pylist()[0].items() if type(value) in (int, float, str)}
    # A number that is declared as text stays as the file spells it.
    row = {name: value for name, value in row.items() if isinstance(value, str) or "string" not in name}
    (tmp_path / "train.jsonl").write_text(json_lines(row))

    df = read(spark, tmp_path / "train.jsonl", features=option({name: FEATURES[name] for name in row}))

    table = to_dataset(df, cache_dir=tmp_path / "cache").data.table
    assert differences(table, {name: as_read(TAKEN[name]) for name in row}) == {}


def test_a_csv_read_casts_as_datasets_does(spark, tmp_path):
    row = {name: value for name, value in SOURCE.to_pylist()[0].items() if isinstance(value, str)}
    # A cell is a number only where a number or a count of time units is declared.
    numbers = {name: value for name, value in SOURCE.to_pylist()[0].items() if type(value) in (int, float)}
    row |= {name: value for name, value in numbers.items() if re.search("_as_(u?int|float|decimal|lasting)", name)}
    (tmp_path / "train.csv").write_text(f"{','.join(row)}\n{','.join(map(str, row.values()))}\n")

    df = read(spark, tmp_path / "train.csv", features=option({name: FEATURES[name] for name in row}))

    table = to_dataset(df, cache_dir=tmp_path / "cache").data.table
    assert differences(table, {name: as_read(TAKEN[name]) for name in row}) == {}


def test_a_write_casts_as_datasets_does(spark, rows, repo_id):
    # Spark 3 passes no interval to a source like this one.
    names = [name for name in TAKEN if spark.version >= "4" or not name.startswith("span_")]
    features = Features({name: FEATURES[name] for name in names})

    save(rows.select(names), repo_id, features=option(features))

    loaded = load(repo_id)
    assert loaded.features == features
    assert differences(loaded.data.table, {name: TAKEN[name] for name in names}) == {}


def test_an_export_casts_as_datasets_does(rows, tmp_path):
    assert differences(to_dataset(rows, FEATURES, tmp_path).data.table, TAKEN) == {}


def test_what_datasets_refuses_is_refused_or_keeps_its_value(spark):
    # Hundreds of failing jobs would be slow, so this calls the reader's decoder in the driver.
    jvm = spark._jvm.io.github.sparkhf
    taken = set()
    for stored, declared in CASES:
        if f"{stored}_as_{declared}" not in TAKEN:
            features = jvm.types.FeatureJson.readAll(jvm.common.Json.parse(option({"x": DECLARED[declared]})))
            schema = jvm.types.FeatureTypes.schemaOf(features)
            stream = arrow_bytes(pa.table({"x": STORED[stored]}))
            try:
                jvm.formats.arrow.ArrowFormat.rows(stream, schema, schema).next()
                taken.add((stored, declared))
            except Exception as error:
                assert "HF_VALUE_DOES_NOT_FIT" in str(error)

    assert taken == {(stored, declared) for declared, names in KEPT.items() for stored in names}


@pytest.mark.parametrize(
    ("stored", "declared"),
    [
        ("suffixed", "float64"),
        ("signed", "label"),
        ("digits", "seconds"),
        ("negative", "uint64"),
        ("tenth", "int64"),
        ("vast", "float32"),
    ],
)
def test_a_value_that_would_change_is_refused_on_every_path(spark, repo_id, tmp_path, stored, declared):
    assert oracle(stored, declared) is None
    features = {"odd": DECLARED[declared]}
    pq.write_table(pa.table({"odd": STORED[stored]}), tmp_path / "train.parquet")
    (tmp_path / "train.jsonl").write_text(json_lines({"odd": STORED[stored][0].as_py()}))
    plain = read(spark, tmp_path / "train.parquet")

    for name in ("train.parquet", "train.jsonl"):
        message = failure(lambda name=name: read(spark, tmp_path / name, features=option(features)).collect())
        assert name in message and "'odd'" in message
    with pytest.raises(Exception, match=r"HF_VALUE_DOES_NOT_FIT. Column 'odd'"):
        save(plain, repo_id, features=option(features))
    with pytest.raises(ValueError, match=r"HF_VALUE_DOES_NOT_FIT. Column 'odd'"):
        to_dataset(plain, features, tmp_path / "cache")
