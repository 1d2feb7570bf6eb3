"""Writing JSON Lines, and appending to JSON files that others pushed."""

import gzip
import json

import datasets
import pytest
from datasets import Array2D, ClassLabel, Json, List, Translation, Value

from support.official import load, load_rows, push
from support.reading import column, failure, read, rows
from support.writing import card, ids, numbers, save, table_name, uploads


def save_lines(frame, path, mode=None, partition_by=(), **options):
    save(frame, path, mode, partition_by, file_format="jsonl", **options)


def lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects).encode()


def written(hub, repo_id):
    return [path for path in hub.list_files(repo_id) if path.endswith(".jsonl")]


def features_option(**features):
    return json.dumps(datasets.Features(features).to_dict())


# Each column's values in three rows, of which the last gets a file of its own.
VALUES = {
    "flag": "true, false, null",
    "tiny": "-128Y, 127Y, null",
    "large": "9007199254740993L, -9223372036854775807L - 1, null",
    "real": "0.1D + 0.2D, -1e300D, 3D",
    "single": "7.038531e-26F, 0.1F, null",
    "money": "1234567890123456789012345678.0123456789BD, -0.0000000001BD, null",
    "text": r"""'é "\\ \n\r\u0000\u2028😀', '2020-01-01', '2020-01-01 10:00:00'""",
    "nothing": "cast(null as string), null, null",
    "void": "null, null, null",
    "day": "date'0001-01-01', date'9999-12-31', null",
    "moment": "timestamp'1969-12-31 23:59:59.999999Z', null, timestamp'2020-01-01 00:00:00Z'",
    "span": "interval '1 02:03:04.000005' day to second, null, null",
    "list": "array(null, 1), array(), array(null, null)",
    "nested": "array(named_struct('a', 1, 'b', array('x'))), array(null), null",
    "record": "named_struct('a', cast(null as date), 'b', 'x'), null, null",
    "pairs": "map('k', 1.5D), map(), null",
    "label": "1, -1, null",
    "seconds": "timestamp'2020-01-01 10:00:00Z', null, timestamp'1960-01-01 10:00:00Z'",
    "half": "0.5F, 65504F, null",
    "fixed": "array(1, 2), null, null",
    "grid": "array(array(1F, 2F)), array(array(3F, 4F)), null",
    "words": "named_struct('de', 'ja', 'en', 'yes'), null, null",
}
FEATURES = features_option(
    label=ClassLabel(names=["1", "0"]),
    seconds=Value("timestamp[s, tz=UTC]"),
    half=Value("float16"),
    fixed=List(Value("uint8"), length=2),
    grid=Array2D((1, 2), "float32"),
    words=Translation(["de", "en"]),
)


def test_both_readers_give_what_they_give_for_parquet(spark, new_id):
    frame = numbers(spark, 0, 3).selectExpr(*(f"array({each})[id] as {name}" for name, each in VALUES.items()))
    as_lines, as_parquet = new_id(), new_id()
    save_lines(frame, as_lines, features=FEATURES, maxRecordsPerFile=2)
    save(frame, as_parquet, features=FEATURES)

    assert load(as_lines).features == load(as_parquet).features
    assert load(as_lines).data.to_pydict() == load(as_parquet).data.to_pydict()
    assert read(spark, as_lines).schema == read(spark, as_parquet).schema
    as_text = ["to_json(struct(*)) as row", "cast(moment as string)"]
    assert rows(read(spark, as_lines).selectExpr(*as_text)) == rows(read(spark, as_parquet).selectExpr(*as_text))


def test_json_values_are_real_json_on_one_line(spark, hub, repo_id):
    documents = ['{\r\n "a": [1, 2.50],\n "b": "x\\ny"\n}', '"plain"', "7", None]
    frame = spark.createDataFrame([(each, [each]) for each in documents], "meta string, turns array<string>")
    save_lines(frame.coalesce(1), repo_id, features=features_option(meta=Json(), turns=List(Json())))

    values = [each and json.loads(each) for each in documents]
    expected = [{"meta": each, "turns": [each]} for each in values]
    stored = hub.read_file(repo_id, "data/train-00000-of-00001.jsonl")
    assert [json.loads(line) for line in stored.splitlines()] == expected
    assert load_rows(repo_id) == expected
    assert column(read(spark, repo_id), "meta") == ['{"a":[1,2.50],"b":"x\\ny"}', '"plain"', "7", None]


def test_floats_beside_json_keep_their_digits_in_the_file(spark, repo_id, caplog):
    save_lines(spark.sql("select 1D / 3 as score, '{}' as meta"), repo_id, features=features_option(meta=Json()))

    assert column(read(spark, repo_id), "score") == [1 / 3]
    assert load(repo_id)["score"][0] == round(1 / 3, 10)
    assert "rounds floats to 10 decimal places" in caplog.text


def test_rows_are_routed_to_splits_of_json_lines(spark, hub, repo_id):
    frame = numbers(spark, 0, 3).selectExpr("id", "if(id = 1, 'test', 'train') as part")
    save_lines(frame, repo_id, split_column="part")
    save(frame, repo_id, "append", split_column="part")

    assert len(written(hub, repo_id)) == 4
    assert (ids(repo_id), ids(repo_id, split="test")) == ([0, 2, 0, 2], [1, 1])


@pytest.mark.parametrize(
    ("value", "feature", "cause"),
    [
        ("double('nan')", None, "JSON has no NaN"),
        ("array(float('-inf'))", None, "JSON has no -Infinity"),
        ("repeat('x', 999989)", None, "takes 1000001 bytes"),
        ("'2020-01-01'", None, "look like dates"),
        ("named_struct('at', array('2020-01-01T10:00:00Z'))", None, "'value.at' cannot"),
        ("date_add(date'9999-12-31', 1)", None, "outside the years"),
        ("18446744073709551615BD", Value("uint64"), "would round 18446744073709551615"),
        ("'{\"a\": '", Json(), "is not JSON"),
        ("'[NaN]'", Json(), "JSON has no NaN"),
        ("'[18446744073709551616]'", Json(), "too large"),
        ("'\"42\"'", Json(), "the JSON that it spells"),
        ("'null'", Json(), "missing value"),
        (r"""'["\\ud800"]'""", Json(), "surrogate"),
    ],
)
def test_a_value_that_would_change_is_refused(spark, hub, repo_id, value, feature, cause):
    frame = numbers(spark, 0, 1).selectExpr(f"{value} as value")
    options = {"features": features_option(value=feature)} if feature else {}

    assert cause in failure(lambda: save_lines(frame, repo_id, **options))
    assert hub.list_files(repo_id) == [".gitattributes"]


def test_a_line_beside_json_is_measured_as_datasets_escapes_it(spark, repo_id):
    def write(characters):
        frame = spark.sql(f"select repeat('中', {characters}) as text, '{{}}' as meta")
        save_lines(frame, repo_id, "append", features=features_option(meta=Json()))

    write(140_000)

    assert "has escaped it" in failure(lambda: write(170_000))
    assert load_rows(repo_id) == [{"text": "中" * 140_000, "meta": {}}]


def test_dates_as_strings_are_judged_in_the_batches_of_datasets(spark, repo_id):
    frame = numbers(spark, 0, 12).selectExpr("if(id = 0, 'soon', '2020-01-01') as due", "repeat('x', 990000) as text")
    save_lines(frame.limit(11), repo_id)

    assert load(repo_id)["due"][10] == "2020-01-01"
    assert "look like dates" in failure(lambda: save_lines(frame, repo_id, "append"))


@pytest.mark.parametrize(
    ("value", "options", "cause"),
    [
        ("array(X'00')", {}, "binary values"),
        ("'a.png'", {"features": features_option(value=datasets.Image())}, "the feature Image"),
        ("'10:00:00'", {"features": features_option(value=Value("time32[s]"))}, "times of day"),
        ("1", {"compression": "gzip"}, "'compression' is for Parquet"),
    ],
)
def test_a_type_or_option_is_refused_before_any_upload(spark, hub, repo_id, value, options, cause):
    assert cause in failure(lambda: save_lines(spark.sql(f"select {value} as value"), repo_id, **options))
    assert uploads(hub) == 0


def test_a_feature_that_was_not_asked_for_is_lost_to_a_value(spark, repo_id, new_id):
    push(repo_id, {"id": [1, 200]}, features=datasets.Features(id=Value("uint8")))
    copy = new_id()
    own = read(spark, repo_id)
    save_lines(own.union(spark.sql("select -5S")), copy)

    assert ids(copy) == column(read(spark, copy)) == [1, 200, -5]


OLD = [{"id": 1, "day": "2020-01-01", "meta": {"a": 1}}, {"id": 2, "day": "2020-01-02", "meta": {"b": [2]}}]
CARD = "---\nconfigs:\n- config_name: default\n  data_files: raw/*.json\n---\n"
FOREIGN = {
    "no card": {"train.jsonl": lines(*OLD), "test.jsonl": lines(*OLD)},
    "compressed": {"data/train-00000-of-00001.jsonl.gz": gzip.compress(lines(*OLD))},
    "a list under a card": {"raw/all.json": json.dumps(OLD, indent=1), "README.md": CARD},
}


@pytest.mark.parametrize("layout", FOREIGN)
def test_an_append_follows_the_json_that_others_pushed(spark, hub, repo_id, layout):
    hub.put_files(repo_id, FOREIGN[layout])
    before, schema = load(repo_id), read(spark, repo_id).schema
    save(spark.sql("""select '{"c": true}' as meta, 3 as id, '2020-01-03' as day"""), repo_id, "append")
    spark.sql(f"insert into {table_name(spark, repo_id)} select * from {table_name(spark, repo_id)} where id = 1")

    after = load(repo_id)
    new = {"id": 3, "day": before[0]["day"].replace(day=3), "meta": {"c": True}}
    assert list(after) == [*before, new, before[0]]
    assert after.features == before.features
    assert read(spark, repo_id).schema == schema
    assert column(read(spark, repo_id), "meta") == ['{"a":1}', '{"b":[2]}', '{"c":true}', '{"a":1}']


def test_formats_are_never_mixed(spark, hub, repo_id):
    save(numbers(spark, 0, 2), repo_id)
    assert "file_format=parquet" in failure(lambda: save_lines(numbers(spark, 2, 3), repo_id, "append"))

    save_lines(numbers(spark, 2, 4), repo_id, "overwrite")
    assert hub.list_files(repo_id) == [".gitattributes", "README.md", "data/train-00000-of-00001.jsonl"]
    more = numbers(spark, 4, 5)
    assert "file_format=jsonl" in failure(lambda: save(more, repo_id, split="test", file_format="parquet"))
    assert "is for Parquet" in failure(lambda: save(more, repo_id, "append", row_group_size=5))

    save(more, repo_id, config="other")
    save(more, repo_id, "append")
    assert (ids(repo_id), ids(repo_id, "other")) == ([2, 3, 4], [4])
    assert card(hub, repo_id)["dataset_info"][0]["splits"][0]["num_examples"] == 3


def test_rows_under_a_field_cannot_be_appended_to(spark, hub, repo_id):
    hub.put_files(repo_id, {"raw/a.json": '{"rows": [{"id": 1}]}', "README.md": CARD[:-4] + "  field: rows\n---\n"})

    assert "'field'" in failure(lambda: save(numbers(spark, 0, 1), repo_id, "append"))


@pytest.mark.parametrize("prefix", ["", "buckets/"])
def test_partitions_and_empty_splits(spark, new_id, prefix):
    path = prefix + new_id()
    frame = numbers(spark, 0, 4).selectExpr("id", "cast(id % 2 as int) as odd")
    save_lines(frame.limit(0), path, partition_by=["odd"])
    assert rows(read(spark, path)) == []
    assert read(spark, path).dtypes == frame.dtypes

    save(frame, path, "append")
    save(frame.limit(0), path, split="test")
    save(frame.filter("id = 3"), path, "overwrite", ["odd"], partitionOverwriteMode="dynamic")

    assert sorted(ids(path)) == sorted(column(read(spark, path))) == [0, 2, 3]
    assert read(spark, path, split="test").count() == 0


def test_a_stream_writes_json_lines(spark, hub, repo_id, tmp_path):
    numbers(spark, 0, 3).write.parquet(str(tmp_path / "in"))
    writer = spark.readStream.schema("id long").parquet(str(tmp_path / "in")).writeStream.format("huggingface")
    writer = writer.options(file_format="jsonl", checkpointLocation=str(tmp_path / "state"))
    writer.trigger(availableNow=True).start(repo_id).awaitTermination()

    assert len(written(hub, repo_id)) == 1
    assert ids(repo_id) == [0, 1, 2]


def test_files_are_stored_where_the_hub_wants_them(spark, hub, repo_id):
    frame = numbers(spark, 0, 13).selectExpr("id", "if(id < 12, repeat('x', 900000), 'é') as text")
    save_lines(frame, repo_id, maxRecordsPerFile=12)

    files = hub.repo(repo_id).at("main").files
    assert [files[path].large for path in written(hub, repo_id)] == [True, False]
    assert column(read(spark, repo_id).filter("id = 12"), "text") == ["é"]
