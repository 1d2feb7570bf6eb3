"""Whatever is read can be written back and appended, with the same features."""

import datetime as dt
import json
from decimal import Decimal

import pyarrow as pa
import pytest
from datasets import Array2D, Audio, ClassLabel, Features, Json, LargeList, List, Translation, Value

from spark_huggingface import to_dataset
from support.files import json_lines, write_folder
from support.official import load, push
from support.parquet import parquet_bytes
from support.reading import column, failure, read, rows
from support.ways import PLAIN
from support.writing import card, parquet_file, save

MOMENT = dt.datetime(2024, 1, 2, 3, 4, 5)
SPAN = dt.timedelta(seconds=90)

VALUES = {
    **dict.fromkeys(["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32"], 7),
    **dict.fromkeys(["float16", "float32", "float64"], 0.5),
    **dict.fromkeys(["string", "large_string", "string_view"], "longer than a view holds"),
    **dict.fromkeys(["binary", "large_binary", "binary_view", "fixed_size_binary[2]"], b"\x00\xff"),
    **dict.fromkeys(["date32", "date64"], MOMENT.date()),
    **dict.fromkeys(["time32[s]", "time32[ms]", "time64[us]", "time64[ns]"], MOMENT.time()),
    **{f"timestamp[{unit}]": MOMENT for unit in ("s", "ms", "us", "ns", "s, tz=Europe/Paris")},
    **{f"duration[{unit}]": SPAN for unit in ("s", "ms", "us", "ns")},
    **dict.fromkeys(("decimal128(5, 2)", "decimal128(30, 2)", "decimal256(50, 2)"), Decimal("-1.25")),
    "uint64": 2**63 - 1,
    "bool": True,
    "null": None,
}


def features_card(*entries):
    return "---\ndataset_info:\n  features:\n" + "".join(f"  - {entry}\n" for entry in entries) + "---\n"


def test_every_feature_is_written_back_and_appended(spark, new_id, repo_id, tmp_path):
    # Spark 3 passes no interval to a source like this one.
    values = {dtype: value for dtype, value in VALUES.items() if "duration" not in dtype or spark.version >= "4"}
    flat = {f"c{index}": Value(dtype) for index, dtype in enumerate(values)}
    row = dict(zip(flat, values.values(), strict=True))
    others = {
        "grid": (Array2D((1, 2), "uint8"), [[1, 2]]),
        "words": (Translation(["en", "fr"]), {"en": "cat", "fr": "chat"}),
        "pair": (List({"label": ClassLabel(names=["a", "b"])}, length=1), [{"label": 1}]),
    }
    features = Features({**flat, "nested": LargeList(flat), **{name: other[0] for name, other in others.items()}})
    source = new_id()
    push(source, [{**row, "nested": [row], **{name: other[1] for name, other in others.items()}}], features=features)
    expected = load(source).data.table.to_pylist()
    df = read(spark, source)

    save(df, repo_id, **PLAIN)
    save(df, repo_id, "append")
    save(df, source, "append", **PLAIN)

    for loaded in (load(repo_id), load(source), to_dataset(read(spark, source), cache_dir=tmp_path)):
        assert loaded.features == features
        assert loaded.data.table.to_pylist() == expected * 2


def test_features_that_only_a_file_states_are_kept(spark, hub, new_id, repo_id):
    source = new_id()
    table = pa.table({"point": pa.array([[0.5, 1]], pa.list_(pa.float32(), 2)), "small": pa.array([1], pa.uint8())})
    hub.put_files(source, {"train.parquet": parquet_bytes(table)})

    save(read(spark, source), repo_id)

    assert load(repo_id).features == load(source).features == Features.from_arrow_schema(table.schema)


def test_media_with_further_fields_keeps_its_feature_and_the_fields(spark, hub, new_id, repo_id):
    source, sound = new_id(), {"bytes": b"wav", "path": "a.wav", "sampling_rate": 8000}
    readme = features_card("{name: audio, dtype: {audio: {decode: false}}}")
    hub.put_files(source, {"train.parquet": parquet_bytes({"audio": [sound]}), "README.md": readme})

    save(read(spark, source), repo_id)

    assert load(repo_id).features == Features(audio=Audio(decode=False))
    assert parquet_file(hub, repo_id).read().to_pylist() == rows(read(spark, repo_id)) == [{"audio": sound}]


@pytest.mark.parametrize("extension", ["parquet", "jsonl"])
def test_a_feature_that_datasets_lacks_leaves_the_stored_type(spark, hub, repo_id, extension):
    row = {"frame": {"path": "a.mp4", "second": 0.5}, "id": 1}
    content = json_lines(row) if extension == "jsonl" else parquet_bytes(pa.Table.from_pylist([row]))
    readme = features_card("{name: frame, dtype: video_frame}", "{name: id, dtype: int64}")
    hub.put_files(repo_id, {f"data/train-0.{extension}": content, "README.md": readme})

    assert rows(read(spark, repo_id)) == [row]
    if extension == "parquet":
        save(read(spark, repo_id), repo_id, "append")
        assert rows(read(spark, repo_id)) == [row, row]
        other_type = spark.sql("SELECT 'a.mp4' AS frame, 2L AS id")
        assert "column 'frame' is string and not struct" in failure(lambda: save(other_type, repo_id, "append"))
        spark.conf.set("spark.sql.catalog.frames", "io.github.sparkhf.HuggingFaceCatalog")
        spark.sql(f"INSERT INTO frames.`{repo_id}` SELECT named_struct('path', 'a.mp4', 'second', 0.5D), 1L")
        assert rows(read(spark, repo_id)) == [row, row, row]
        assert card(hub, repo_id)["dataset_info"]["features"][0] == {"name": "frame", "dtype": "video_frame"}
    assert "'Imgae' is unknown" in failure(lambda: read(spark, repo_id, features='{"id": "Imgae"}'))


def test_integers_count_the_units_that_the_card_names(spark, hub, repo_id):
    readme = features_card("{name: wait, dtype: 'duration[s]'}", "{name: at, dtype: 'timestamp[s]'}")
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"wait": [90], "at": [90]}), "README.md": readme})

    found = read(spark, repo_id).selectExpr("wait", "string(at)").first()

    assert tuple(found) == (SPAN, "1970-01-01 00:01:30")


def test_text_beside_timestamps_is_text(spark, tmp_path):
    text, times = parquet_bytes({"t": ["soon"]}), parquet_bytes({"t": pa.array([MOMENT], pa.timestamp("ms"))})
    first = write_folder(tmp_path / "a", {"train-0.parquet": text, "train-1.parquet": times})
    second = write_folder(tmp_path / "b", {"train-0.parquet": times, "train-1.parquet": text})
    expected = ["soon", "2024-01-02 03:04:05.000"]

    assert column(read(spark, first), "t") == expected
    assert column(read(spark, second, mergeSchema=True), "t") == expected[::-1]
    assert column(spark.read.format("huggingface").schema("t string").load(str(second)), "t") == expected[::-1]


def test_a_shard_of_nulls_fits_any_type(spark, tmp_path):
    full = {"tags": [["a"]], "box": [{"x": 1}], "day": [MOMENT.date()]}
    nulls = dict.fromkeys(full, pa.array([None], pa.int32()))
    write_folder(tmp_path, {f"train-{n}.parquet": parquet_bytes(data) for n, data in enumerate([nulls, full, nulls])})

    empty = dict.fromkeys(full)
    assert rows(read(spark, tmp_path, mergeSchema=True)) == [empty, {k: v[0] for k, v in full.items()}, empty]


def test_a_string_that_is_not_utf8_can_be_declared_binary(spark, tmp_path):
    df = spark.sql("SELECT CAST(x'636166e9' AS string) AS word")
    assert to_dataset(df, {"word": Value("binary")}, tmp_path)[0] == {"word": b"caf\xe9"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.jsonl", '{"id": 1, "v": {"a": [1]}}\n{"id": 2, "v": "12"}\n{"id": 3, "v": 12}\n{"id": 4}\n'),
        ("train.csv", 'id,v\n1,"{""a"": [1]}"\n2,"""12"""\n3,12\n4,\n'),
    ],
)
def test_text_files_are_read_as_variant(spark, tmp_path, name, content):
    if spark.version.startswith("3."):
        pytest.skip("variant needs Spark 4")
    (tmp_path / name).write_text(content)
    df = spark.read.format("huggingface").schema("id int, v variant").load(str(tmp_path))
    assert column(df.selectExpr("to_json(v) AS v"), "v") == ['{"a":[1]}', '"12"', "12", None]


def test_a_variant_keeps_its_value_in_a_table(spark, repo_id):
    if spark.version.startswith("3."):
        pytest.skip("variant needs Spark 4")
    spark.conf.set("spark.sql.catalog.calls", "io.github.sparkhf.HuggingFaceCatalog")
    table, text = f"calls.`{repo_id}`", """parse_json('"12"')"""

    def row(top, nested):
        return f"SELECT {top} AS v, array(named_struct('v', {nested})) AS turns"

    spark.sql(row(text, text)).writeTo(table).create()
    as_json = f"to_json({text})"
    for query in (row(text, as_json), row(as_json, text)):
        assert "with to_json" in failure(lambda query=query: spark.sql(query).writeTo(table).append())
        assert "with to_json" in failure(lambda query=query: spark.sql(f"INSERT INTO {table} {query}"))
    spark.sql(f"INSERT INTO {table} {row(as_json, as_json)}")
    save(spark.sql(row(text, text)), repo_id, "append")

    assert list(load(repo_id)) == [{"v": "12", "turns": [{"v": "12"}]}] * 3


def test_a_string_that_is_not_utf8_is_refused(spark, hub, repo_id, tmp_path):
    df = spark.sql("SELECT array(CAST(x'636166e9' AS string)) AS words")

    with pytest.raises(Exception, match=r"Column 'words' .* not UTF-8"):
        save(df, repo_id)
    with pytest.raises(ValueError, match=r"Column 'words' .* not UTF-8"):
        to_dataset(df, cache_dir=tmp_path)


def test_variants_are_json(spark, repo_id, tmp_path):
    if spark.version < "4":
        pytest.skip("Spark 3 has no variant")
    call = {"args": {"city": "Paris", "days": [1, 2.5]}, "name": "weather"}
    variant = f"parse_json('{json.dumps(call)}')"
    df = spark.sql(f"SELECT {variant} AS call, array(named_struct('tool', {variant}), NULL) AS turns")
    row = {"call": call, "turns": [{"tool": call}, None]}

    save(df, repo_id)
    save(df, repo_id, "append")

    for dataset in (load(repo_id), to_dataset(df, cache_dir=tmp_path / "cache")):
        assert dataset.features == Features(call=Json(), turns=List({"tool": Json()}))
        assert dataset[-1] == row
    (tmp_path / "train.jsonl").write_text(json_lines(row))
    reader = spark.read.format("huggingface").schema("call variant, turns array<struct<tool: variant>>")
    for path in (repo_id, str(tmp_path / "train.jsonl")):
        first = reader.load(path).selectExpr("to_json(call)", "variant_get(turns[0].tool, '$.name', 'string')").first()
        assert (json.loads(first[0]), first[1]) == (call, "weather")
