"""Features follow their values: labels by name, unions, rewrites, and the functions that show and set them."""

import json
import sys

import pytest
from datasets import ClassLabel, Features, Image, Json, List, Value
from pyspark.sql import functions as F

from spark_huggingface import features, to_dataset, with_features
from support.connect import connect_session
from support.files import json_lines
from support.official import load, push
from support.reading import column, failure, read, rows
from support.writing import data_files, save

MOOD = ClassLabel(names=["neg", "pos"])
FLIPPED = ClassLabel(names=["pos", "neg"])
NESTED = Features(id=Value("int64"), label=MOOD, tags=List(MOOD), boxes=List({"kind": MOOD, "x": Value("int64")}))
NUMBERED = [
    {"id": 0, "label": 0, "tags": [1, 0], "boxes": [{"kind": 1, "x": 5}]},
    {"id": 1, "label": 1, "tags": None, "boxes": []},
    {"id": 2, "label": -1, "tags": [], "boxes": [None, {"kind": None, "x": 6}]},
]
NAMED = [
    {"id": 0, "label": "neg", "tags": ["pos", "neg"], "boxes": [{"kind": "pos", "x": 5}]},
    {"id": 1, "label": "pos", "tags": None, "boxes": []},
    {"id": 2, "label": None, "tags": [], "boxes": [None, {"kind": None, "x": 6}]},
]


@pytest.fixture(scope="module")
def moods(new_id):
    repo_id = new_id()
    push(repo_id, NUMBERED, features=NESTED, num_shards=3)
    return repo_id


@pytest.fixture(scope="module")
def flipped(new_id):
    repo_id = new_id()
    types = Features({**NESTED, "label": FLIPPED, "boxes": List({"kind": FLIPPED, "x": Value("int64")})})
    push(repo_id, [{"id": 3, "label": 0, "tags": [0], "boxes": [{"kind": 0, "x": 7}]}], features=types)
    return repo_id


def test_labels_are_read_as_names_and_written_back_as_numbers(spark, moods, repo_id, tmp_path):
    df = read(spark, moods, labels="names")
    assert rows(df) == NAMED
    assert column(df, "boxes.kind") == [["pos"], [], [None, None]]
    asked = spark.read.format("huggingface").option("labels", "names").schema("label string, tags array<long>")
    assert rows(asked.load(moods, data_dir="data"))[0] == {"label": "neg", "tags": [1, 0]}

    save(df, repo_id)

    for dataset in (load(repo_id), to_dataset(df, cache_dir=tmp_path)):
        assert dataset.features == NESTED
        assert list(dataset) == [*NUMBERED[:2], {**NUMBERED[2], "label": None}]


def test_text_files_give_names_too(spark, tmp_path):
    (tmp_path / "train.jsonl").write_text(json_lines(*NUMBERED))
    assert rows(read(spark, tmp_path, labels="names", features=json.dumps(NESTED.to_dict()))) == NAMED


@pytest.mark.parametrize("partition_by", [(), ("label",)])
def test_filters_on_names_stay_right(spark, moods, repo_id, partition_by):
    save(read(spark, moods), repo_id, partition_by=partition_by)
    df = read(spark, repo_id, labels="names")

    for condition, ids in {"label = 'pos'": [1], "label IS NULL": [2], "label < 'p'": [0], "label = '1'": []}.items():
        assert column(df.where(condition)) == ids
    assert tuple(df.selectExpr("count(label)", "max(label)").first()) == (2, "pos")
    assert column(read(spark, repo_id, labels="names", filters="[('label', '==', 'neg')]")) == [0]


def test_labels_with_other_names_never_merge_by_number(spark, hub, moods, flipped, repo_id, tmp_path):
    first, second = read(spark, moods), read(spark, flipped)
    first.createOrReplaceTempView("first_moods")
    second.createOrReplaceTempView("second_moods")
    mixed = [
        first.union(second).select("label"),
        first.unionByName(second).select("boxes"),
        first.join(second, "id", "outer").select(F.coalesce(first.label, second.label).alias("label")),
        spark.sql("WITH u AS (FROM first_moods SELECT label UNION ALL FROM second_moods SELECT label) FROM u SELECT *"),
        with_features(first.union(second).select("label"), {"label": MOOD}),
    ]
    for df in mixed:
        with pytest.raises(Exception, match=r"HF_LABELS_DIFFER. Column '(label|boxes.kind)'.*labels=names"):
            save(df, repo_id)
        with pytest.raises(ValueError, match="HF_LABELS_DIFFER"):
            to_dataset(df, cache_dir=tmp_path)
    assert repo_id not in hub.repos

    save(read(spark, moods, labels="names").union(read(spark, flipped, labels="names")), repo_id)
    assert load(repo_id).features == NESTED
    assert load(repo_id)[3] == {"id": 3, "label": 1, "tags": [0], "boxes": [{"kind": 1, "x": 7}]}


def test_a_mix_of_labels_is_seen_through_steps_that_keep_the_first_names(spark, moods, flipped):
    first, second = read(spark, moods), read(spark, flipped)
    renamed = second.selectExpr("CAST(boxes AS array<struct<sort: bigint, x: bigint>>) AS boxes")
    steps = [
        lambda df: df.selectExpr("inline(boxes)"),
        lambda df: df.selectExpr("transform(boxes, box -> box) AS boxes"),
        lambda df: df.selectExpr("stack(1, boxes)"),
        lambda df: df.mapInArrow(lambda batches: batches, df.schema),
    ]

    assert "HF_LABELS_DIFFER" in failure(lambda: features(first.select("boxes").union(renamed)))
    for step in steps:
        assert "HF_LABELS_DIFFER" in failure(lambda step=step: features(step(first.union(second))))
        assert "ClassLabel" in str(features(step(first.union(first))))


def test_an_append_matches_labels_only_by_name(spark, hub, moods, flipped, repo_id):
    save(read(spark, moods).select("label"), repo_id)
    other = read(spark, flipped)
    spark.conf.set("spark.sql.catalog.labels", "io.github.sparkhf.HuggingFaceCatalog")
    table = "labels." + ".".join(f"`{part}`" for part in repo_id.split("/"))

    for df in (other.select("label"), other.select(F.when(F.col("id") > 0, F.col("label")).alias("label"))):
        with pytest.raises(Exception, match="HF_LABELS_DIFFER"):
            save(df, repo_id, "append")
        with pytest.raises(Exception, match="HF_LABELS_DIFFER"):
            df.writeTo(table).append()
    assert len(data_files(hub, repo_id)) <= 3

    save(read(spark, flipped, labels="names").select("label"), repo_id, "append")
    assert list(load(repo_id)["label"]) == [0, 1, -1, 1]


def test_a_dataset_rewritten_from_its_own_rows_keeps_its_features(spark, repo_id, new_id, caplog):
    types = Features(label=MOOD, image=Image(decode=False), calls=List(Json()), other=MOOD)
    push(repo_id, [{"label": 0, "image": {"bytes": b"a", "path": "a"}, "calls": [{}, [1]], "other": 1}], features=types)
    df = read(spark, repo_id).select(
        F.when(F.col("label") == 0, 1).otherwise(0).alias("label"),
        F.col("image").withField("path", F.lit("b")).alias("image"),
        F.expr("filter(calls, call -> call != '{}')").alias("calls"),
        (F.col("other") + 5).alias("other"),
    )

    save(df, new_id())
    assert all(f"Column '{name}' loses its source's feature" in caplog.text for name in ("image", "calls", "other"))
    save(df, repo_id, "overwrite")

    loaded = load(repo_id)
    assert loaded.features == Features({**types, "other": Value("int64")})
    assert list(loaded) == [{"label": 1, "image": {"bytes": b"a", "path": "b"}, "calls": [[1]], "other": 6}]
    assert "Column 'other' is written without its feature" in caplog.text


def test_features_are_shown_and_set(spark, moods, repo_id, monkeypatch):
    assert features(read(spark, moods)) == NESTED
    plain = spark.sql("SELECT 'pos' AS `a.b`, x'01' AS photo, array(0.1D) AS vector, 1 AS kept")
    chosen = {"a.b": MOOD, "photo": Image(decode=False), "vector": List(Value("float32"), length=1)}
    expected = Features({**chosen, "kept": Value("int32")})

    df = with_features(plain, chosen).where("kept = 1")
    save(df, repo_id)

    assert features(df) == load(repo_id).features == expected
    assert load(repo_id)[0]["a.b"] == 1
    with pytest.raises(ValueError, match="'kept' is int and not"):
        with_features(plain, {"kept": "image"})
    with pytest.raises(ValueError, match="'nope', which is not a column"):
        with_features(plain, {"nope": "image"})

    monkeypatch.setitem(sys.modules, "datasets", None)
    assert features(with_features(plain.select("photo"), {"photo": "image"})) == {"photo": {"_type": "Image"}}


def test_features_are_shown_and_set_on_connect(spark, moods, repo_id):
    with connect_session(spark) as remote:
        df = with_features(read(remote, moods).selectExpr("label", "x'01' AS photo"), {"photo": Image(decode=False)})
        save(df, repo_id)
        assert features(df) == load(repo_id).features == Features(label=MOOD, photo=Image(decode=False))


def test_scala_shows_and_sets_features(spark):
    scala = spark._jvm.io.github.sparkhf.HuggingFace
    df = scala.withFeatures(spark.sql("SELECT x'01' AS photo")._jdf, '{"photo": "image"}')
    assert json.loads(scala.features(df)) == {"photo": {"_type": "Image"}}
