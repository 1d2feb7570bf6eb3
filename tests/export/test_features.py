import datetime as dt
import io
import wave
from decimal import Decimal

import numpy as np
import PIL.Image
import pytest
from datasets import (
    Array2D,
    Array3D,
    Audio,
    ClassLabel,
    Features,
    Image,
    Json,
    LargeList,
    List,
    Translation,
    Value,
)

from spark_huggingface import to_dataset, to_iterable_dataset
from support.official import load, push

LABELS = ClassLabel(names=["neg", "pos"])
PARIS = Value("timestamp[ns, tz=Europe/Paris]")
STAMP = "TIMESTAMP'2024-01-01 12:00:00Z'"

CASTS = [
    ("1", Value("int64"), 1),
    ("255", Value("uint8"), 255),
    ("-128L", Value("int8"), -128),
    ("18446744073709551615BD", Value("uint64"), 2**64 - 1),
    ("CAST(power(2, 60) AS double)", Value("int64"), 2**60),
    ("' 12'", Value("int16"), 12),
    ("3", Value("float32"), 3.0),
    ("1.25BD", Value("float64"), 1.25),
    ("1", Value("bool"), True),
    ("12", Value("string"), "12"),
    ("'a'", Value("large_string"), "a"),
    ("'é'", Value("large_binary"), "é".encode()),
    ("-1.5BD", Value("decimal256(50, 3)"), Decimal("-1.500")),
    ("0.1D", Value("decimal128(5, 2)"), Decimal("0.10")),
    ("DATE'1960-01-02'", Value("date64"), dt.date(1960, 1, 2)),
    (STAMP, PARIS, dt.datetime(2024, 1, 1, 12, tzinfo=dt.timezone.utc)),
    (STAMP, Value("timestamp[s]"), dt.datetime(2024, 1, 1, 12)),
    ("'01:02:03.5'", Value("time32[ms]"), dt.time(1, 2, 3, 500000)),
    ("90", Value("duration[s]"), dt.timedelta(seconds=90)),
    ("'pos'", LABELS, 1),
    ("1", LABELS, 1),
    ("-1", LABELS, -1),
    ("array('pos', NULL, 'neg')", List(LABELS), [1, None, 0]),
    ("array(1, 2)", List(Value("float32"), length=2), [1.0, 2.0]),
    ("array(1)", LargeList(Value("int64")), [1]),
    ("named_struct('b', 1, 'a', 'neg')", {"a": LABELS, "b": Value("int8"), "c": Image()}, {"a": 0, "b": 1, "c": None}),
    ("named_struct('fr', 'chat', 'en', 'cat')", Translation(["fr", "en"]), {"en": "cat", "fr": "chat"}),
    ("'{\"a\": [1]}'", Json(), {"a": [1]}),
    ("array(array(1, 2), array(3, 4))", Array2D((2, 2), "float32"), [[1, 2], [3, 4]]),
    ("array(array(array(1, 2)))", Array3D((1, 1, 2), "uint8"), [[[1, 2]]]),
    ("X'01'", Image(decode=False), {"bytes": b"\x01", "path": None}),
    ("'a.wav'", Audio(decode=False), {"bytes": None, "path": "a.wav"}),
    ("named_struct('path', 'a', 'bytes', X'02')", Audio(16000, decode=False), {"bytes": b"\x02", "path": "a"}),
    ("NULL", List(Image()), None),
]


@pytest.mark.parametrize("export", [to_dataset, to_iterable_dataset])
def test_columns_are_cast_to_their_features(spark, export):
    df = spark.range(0, 3, 1, 1).selectExpr(*(f"IF(id = 1, NULL, {sql}) c{n}" for n, (sql, _, _) in enumerate(CASTS)))
    features = Features({f"c{n}": feature for n, (_, feature, _) in enumerate(CASTS)})
    dataset = export(df, features)

    assert dataset.features == features
    expected = {f"c{n}": value for n, (_, _, value) in enumerate(CASTS)}
    first, nulls, last = dataset
    assert first == last == expected
    assert [name for name, value in nulls.items() if value is not None] == []


def test_the_first_dimension_of_an_array_may_vary(spark):
    df = spark.range(1, 3).selectExpr("array_repeat(array(id, 0), int(id)) AS grid")
    assert to_dataset(df, {"grid": Array2D((None, 2), "int8")})["grid"] == [[[1, 0]], [[2, 0], [2, 0]]]


def test_half_floats_round_as_in_numpy(spark):
    random = np.random.default_rng(0)
    numbers = [*(random.normal(size=500) * 2.0 ** random.integers(-27, 13, 500)), 0, -0.0, 2049, 65519.9, np.inf]
    dataset = to_dataset(spark.createDataFrame([(float(n),) for n in numbers], "x double"), {"x": Value("float16")})
    assert dataset.data["x"].to_numpy().tobytes() == np.array(numbers).astype(np.float16).tobytes()


@pytest.mark.core
def test_images_are_made_of_files_and_of_pixels(spark):
    random = np.random.default_rng(0)
    pixels = {
        "gray": random.integers(0, 256, (3, 5)),
        "deep": random.integers(256, 65536, (3, 5)),
        "rgb": random.integers(0, 256, (3, 5, 3)),
        "rgba": random.integers(0, 256, (2, 1, 4)),
    }
    file = io.BytesIO()
    PIL.Image.fromarray(pixels["rgb"].astype(np.uint8)).save(file, "BMP")
    row = {name: array.tolist() for name, array in pixels.items()} | {"file": bytearray(file.getvalue())}
    df = spark.createDataFrame([row])
    features = dict.fromkeys(row, Image())

    for images in (to_dataset(df, features)[0], next(iter(to_iterable_dataset(df, features)))):
        assert {name: np.array(image).tolist() for name, image in images.items()} == row | {"file": row["rgb"]}


def test_audio_is_made_of_samples(spark):
    df = spark.sql("SELECT named_struct('array', array(array(0.5D, 2), array(-1D, 0)), 'sampling_rate', 8000) sound")
    with wave.open(io.BytesIO(to_dataset(df, {"sound": Audio(decode=False)})[0]["sound"]["bytes"])) as sound:
        assert (sound.getnchannels(), sound.getframerate()) == (2, 8000)
        assert np.frombuffer(sound.readframes(9), "<i2").tolist() == [16384, -32768, 32767, 0]


def test_features_in_the_metadata_apply_by_themselves(spark, repo_id):
    features = Features(
        image=Image(),
        label=LABELS,
        small=Value("uint8"),
        grid=Array2D((1, 2), "int16"),
        at=PARIS,
        boxes=[{"k": LABELS}],
    )
    row = {"label": 1, "small": 200, "grid": [[1, 2]], "at": dt.datetime(2024, 1, 1), "boxes": [{"k": 0}]}
    push(repo_id, [{"image": PIL.Image.new("RGB", (2, 2), "red"), **row}], features=features)
    df = spark.read.format("huggingface").load(repo_id).filter("label = 1")
    expected = load(repo_id, split="train")

    assert to_dataset(df).features == to_iterable_dataset(df).features == expected.features
    assert to_dataset(df).data.table.equals(expected.data.table)
    assert to_dataset(df, {"small": Value("int64")}).features == {**expected.features, "small": Value("int64")}


def test_features_set_the_order_of_the_columns(spark):
    features = Features(b=Value("int64"), a=Value("string"))
    assert list(to_dataset(spark.sql("SELECT 'x' a, 1 b"), features)[0].items()) == [("b", 1), ("a", "x")]


@pytest.mark.parametrize(
    ("sql", "feature", "words"),
    [
        ("array(1)", Value("int64"), "is array<int> and not bigint"),
        ("1", Image(), "is int and not .*Image"),
        ("array(1)", Array2D((1, 1), "int8"), "and not .*Array2D"),
        ("named_struct('a', 1, 'b', 2)", {"a": Value("int32")}, "has the extra fields 'b'"),
        ("256", Value("uint8"), "'256' is not a value of uint8"),
        ("1.5D", Value("int64"), "'1.5' is not a value of int64"),
        ("'1e999999999'", Value("int64"), "is not a value of int64"),
        ("1.234BD", Value("decimal128(5, 2)"), "'1.234' is not a value of decimal128"),
        ("TIMESTAMP'2024-01-01 00:00:00.5'", Value("timestamp[s]"), "more precise"),
        ("TIMESTAMP'9000-01-01 00:00:00'", PARIS, "outside the range"),
        ("'good'", LABELS, "'good' is none of the labels 'neg', 'pos'"),
        ("2", LABELS, "the label 2 is past the last one"),
        ("'{'", Json(), "is not JSON"),
        ("array(1)", List(Value("int32"), length=2), "a list has 1 elements, not 2"),
        ("array(array(1), array(1, 2))", Array2D((2, 1), "int8"), "a list has 2 elements, not 1"),
        ("array(array(1), NULL)", Array2D((2, 1), "int8"), "an inner list is null"),
        ("array(array(1), array(1, 2))", Image(), "differ in length"),
        ("array(array(array(1, 2, 300)))", Image(), "a pixel is not from 0 to 255"),
    ],
)
def test_a_mismatch_names_the_column(spark, sql, feature, words):
    with pytest.raises(ValueError, match=rf"^\[HF_\w+\] .*olumn 'odd' .*{words}"):
        to_dataset(spark.sql(f"SELECT 1 AS id, {sql} AS odd"), {"odd": feature})


def test_a_mismatch_names_the_column_while_streaming(spark):
    with pytest.raises(ValueError, match=r"^\[HF_\w+\] Column 'id' .*the label 2"):
        list(to_iterable_dataset(spark.range(3), {"id": LABELS}))


def test_features_and_frame_must_have_the_same_columns(spark):
    df = spark.sql("SELECT 1 a, 2 b")
    with pytest.raises(ValueError, match="features lacks the DataFrame's column 'b'"):
        to_dataset(df, Features(a=Value("int64")))
    with pytest.raises(ValueError, match="features has the column 'c'"):
        to_dataset(df, {"c": Value("int64")})
