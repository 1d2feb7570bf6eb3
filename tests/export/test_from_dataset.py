import datetime as dt
from decimal import Decimal

import PIL.Image
import pytest
from datasets import (
    Array2D,
    Audio,
    ClassLabel,
    Dataset,
    DatasetDict,
    Features,
    Image,
    IterableDataset,
    Json,
    List,
    Value,
    load_dataset,
    load_from_disk,
)
from pyspark.sql.functions import spark_partition_id

from spark_huggingface import from_dataset, to_dataset, to_iterable_dataset
from spark_huggingface.export import _from_dataset, _shard_reader
from support.official import push


def ids(df):
    return [row.id for row in df.collect()]


def counting(shards):
    def generate(starts):
        for start in starts:
            yield from ({"id": number} for number in range(start, start + 3))

    return IterableDataset.from_generator(generate, gen_kwargs={"starts": list(range(0, 3 * shards, 3))})


@pytest.fixture
def saved(tmp_path):
    Dataset.from_dict({"id": range(9)}).save_to_disk(tmp_path / "saved", num_shards=3)
    return load_from_disk(tmp_path / "saved")


@pytest.mark.core
def test_a_dataset_comes_back_with_its_features_and_values(spark, tmp_path):
    columns = {
        "label": (ClassLabel(names=["a", "b"]), 1),
        "image": (Image(), PIL.Image.new("RGB", (2, 2), "red")),
        "big": (Value("uint64"), 2**63 - 1),
        "half": (Value("float16"), 1.5),
        "at": (Value("timestamp[ms, tz=Asia/Tokyo]"), dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc)),
        "price": (Value("decimal128(5, 2)"), Decimal("1.25")),
        "grid": (Array2D((1, 2), "int16"), [[1, 2]]),
        "turns": (List({"who": {"name": Value("large_string")}}), [{"who": {"name": "x"}}]),
        "extra": (Json(), {"a": [1]}),
        "nothing": (Value("null"), None),
    }
    features = Features({name: feature for name, (feature, _) in columns.items()})
    dataset = Dataset.from_dict({name: [value] * 2 for name, (_, value) in columns.items()}, features)
    dataset.save_to_disk(tmp_path / "saved")

    for source in (dataset, load_from_disk(tmp_path / "saved")):
        df = from_dataset(spark, source)
        assert df.select("big", "turns.who.name").first() == (2**63 - 1, ["x"])
        back = to_dataset(df)
        assert back.features == features
        assert back.data.table.equals(source.data.table)


def test_each_task_reads_one_shard(spark, saved):
    for dataset in (saved, saved.to_iterable_dataset(3), counting(3)):
        df = from_dataset(spark, dataset)
        assert df.select("id", spark_partition_id()).collect() == [(number, number // 3) for number in range(9)]
    assert df.count() == 9
    assert not [table.name for table in spark.catalog.listTables() if table.name.startswith("huggingface_")]


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_large_dataset_in_memory_arrives_in_order_over_several_tasks(spark, monkeypatch, is_shared):
    monkeypatch.setattr(_shard_reader, "STREAM_BYTES", 80)
    monkeypatch.setattr(_from_dataset, "_executors_see", lambda *_: is_shared)
    df = from_dataset(spark, Dataset.from_dict({"id": range(100)}))
    assert ids(df) == list(range(100))
    assert df.rdd.getNumPartitions() > 1


def test_a_streamed_hub_dataset_is_read_by_the_tasks(spark, repo_id):
    push(repo_id, {"id": list(range(6))}, num_shards=2, private=True)
    df = from_dataset(spark, load_dataset(repo_id, split="train", streaming=True))
    assert df.select("id", spark_partition_id()).collect() == [(number, number // 3) for number in range(6)]


def test_selected_and_mapped_rows_keep_their_order(spark, saved):
    assert ids(from_dataset(spark, saved.select([7, 1, 4, 1]))) == [7, 1, 4, 1]
    assert ids(from_dataset(spark, counting(2).map(lambda row: {"id": -row["id"]}))) == [0, -1, -2, -3, -4, -5]


def test_steps_that_span_shards_give_the_rows_of_plain_iteration(spark):
    numbered, later = counting(2).map(lambda _, index: {"id": index}, with_indices=True), counting(3).shuffle(seed=0)
    later.set_epoch(2)
    for dataset in (counting(3).skip(1).take(4), numbered, later, counting(2).repeat(2), counting(3).shuffle(seed=1)):
        assert ids(from_dataset(spark, dataset)) == [row["id"] for row in dataset]


def test_images_that_are_local_files_are_read_into_the_rows(spark, tmp_path):
    PIL.Image.new("L", (1, 1)).save(tmp_path / "a.png")
    dataset = Dataset.from_dict({"image": [str(tmp_path / "a.png")]}).cast_column("image", Image())
    assert from_dataset(spark, dataset).first().image.bytes == (tmp_path / "a.png").read_bytes()


def test_a_dataset_that_spark_itself_feeds_does_not_wait_for_its_own_cores(spark):
    assert ids(from_dataset(spark, to_iterable_dataset(spark.range(0, 8, 1, 4)))) == list(range(8))


def test_an_empty_dataset_keeps_its_columns(spark, saved):
    df = from_dataset(spark, saved.select([]))
    assert (df.dtypes, df.count()) == ([("id", "bigint")], 0)


def test_a_dict_of_splits_is_refused_with_its_choices(spark, saved):
    with pytest.raises(TypeError, match=r"Choose one of its splits: \['train'\]"):
        from_dataset(spark, DatasetDict(train=saved))


@pytest.mark.parametrize("is_typed", [False, True])
def test_python_rows_may_have_nulls_and_empty_lists_anywhere(spark, is_typed):
    rows = [
        {"n": None, "tags": [], "who": None},
        {"n": 1, "tags": ["a"], "who": {"name": None}},
        {"n": None, "tags": None, "who": {"name": "x"}},
    ]
    features = Features(n=Value("int64"), tags=List(Value("string")), who={"name": Value("string")})
    dataset = IterableDataset.from_generator(lambda: iter(rows), features if is_typed else None)
    for source in (dataset, dataset.map(lambda row: row, features=features), dataset.filter(lambda _: True)):
        assert [row.asDict(recursive=True) for row in from_dataset(spark, source).collect()] == rows


def test_python_rows_are_encoded_by_their_features(spark):
    features = Features(label=ClassLabel(names=["a", "b"]), image=Image(), extra=Json())
    row = {"label": "b", "image": PIL.Image.new("L", (2, 3)), "extra": {"a": [1]}}
    back = to_dataset(from_dataset(spark, IterableDataset.from_generator(lambda: iter([row]), features)))[0]
    assert (back["label"], back["image"].size, back["extra"]) == (1, (2, 3), {"a": [1]})


def test_audio_in_python_rows_needs_no_codec(spark):
    rows = [{"audio": None}, {"audio": {"bytes": b"RIFF", "path": "a.wav"}}]
    dataset = IterableDataset.from_generator(lambda: iter(rows), Features(audio=Audio()))
    assert [row.asDict(recursive=True) for row in from_dataset(spark, dataset).collect()] == rows
    assert dataset.features == Features(audio=Audio())


def test_a_column_that_the_features_lack_is_not_dropped(spark):
    dataset = IterableDataset.from_generator(lambda: iter([{"a": 1}, {"a": 2, "b": 3}]), Features(a=Value("int64")))
    with pytest.raises(Exception, match=r"columns \['b'\]"):
        from_dataset(spark, dataset).collect()
