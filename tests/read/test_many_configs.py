"""Several configs or paths in one read."""

import pyarrow as pa
import pytest

from support.connect import connect_session
from support.files import json_lines, write_folder
from support.formats import card
from support.parquet import parquet_bytes
from support.reading import column, failure, read, rows
from support.streams import drain, stream
from support.writing import save

CRAWLS = ["CC-2023-50", "CC-2024-10", "CC-2024-18", "CC-2024-22"]


def put_configs(hub, repo_id, files, features=None, **options):
    """A config for each folder under `data`, and in it a split for each file."""
    configs = {}
    for path in files:
        config, name = path.split("/")
        configs.setdefault(config, []).append({"split": name.split(".")[0], "path": f"data/{path[:-1]}*"})
    keys = {"configs": [{"config_name": c, "data_files": d, **options.get(c, {})} for c, d in configs.items()]}
    if features:
        keys["dataset_info"] = [{"config_name": name, "features": own} for name, own in features.items()]
    hub.put_files(repo_id, {"README.md": card(**keys), **{f"data/{path}": data for path, data in files.items()}})
    return repo_id


@pytest.fixture
def crawls(hub, repo_id):
    files = {f"{name}/train.parquet": parquet_bytes({"id": [2 * at, 2 * at + 1]}) for at, name in enumerate(CRAWLS)}
    files["CC-2024-18/test.parquet"] = parquet_bytes({"id": [99]})
    return put_configs(hub, repo_id, files, {name: [{"name": "id", "dtype": "int64"}] for name in CRAWLS})


def label(*names):
    return [{"name": "label", "dtype": {"class_label": {"names": dict(enumerate(names))}}}]


@pytest.mark.core
def test_a_glob_lists_once_and_a_filter_on_the_config_skips_files(spark, hub, crawls):
    frame = read(spark, crawls, config="CC-2024-*")
    assert hub.traffic.requests("tree") == 1
    assert column(frame.filter("_metadata.config = 'CC-2024-18'")) == [4, 5]
    assert column(frame.filter("substring(_metadata.config, 9) = '18' AND _metadata.row_index % 2 = 1")) == [5]
    assert [name for name in CRAWLS if hub.traffic.requests("resolve", path=name)] == ["CC-2024-18"]
    found = frame.selectExpr("id", "_metadata.config").collect()
    assert [tuple(row) for row in found] == [(id, CRAWLS[id // 2]) for id in range(2, 8)]
    assert tuple(frame.selectExpr("count(*)", "max(id)").first()) == (6, 7)
    assert frame.filter("_metadata.config = 'none'").count() == 0


def test_a_list_keeps_its_order_and_only_a_glob_passes_over_a_missing_split(spark, crawls):
    assert column(read(spark, crawls, config=["CC-2024-22", "CC-2023-*", "CC-2024-22"])) == [6, 7, 0, 1]
    assert column(read(spark, crawls, config="CC-2024-10, CC-2024-22", split="train[:1]")) == [2, 6]
    assert column(read(spark, crawls, config="*", split="test")) == [99]
    assert column(read(spark, crawls, config="*-18", list_splits=True), "split") == ["train", "test"]
    for options, expected in [
        ({"config": CRAWLS[1:3], "split": "test"}, "(config 'CC-2024-10') has no split 'test'"),
        ({"config": "*", "split": "other"}, "[HF_SPLIT_NOT_FOUND]"),
        ({"config": "CC-2025-*"}, "[HF_CONFIG_NOT_FOUND]"),
        ({"config": []}, "[HF_INVALID_OPTION]"),
        ({"config": "*", "data_dir": "data"}, "Every config would read the same files"),
    ]:
        assert expected in failure(lambda options=options: read(spark, crawls, **options))


def test_columns_match_by_name_across_formats_and_options(spark, hub, repo_id):
    files = {
        "a/train.parquet": parquet_bytes({"id": pa.array([1], pa.int32()), "meta": [{"x": 1}], "score": [1]}),
        "b/train.jsonl": json_lines({"meta": {"y": "b", "x": 2}, "id": 2, "score": 0.5}),
        "c/train.csv": "note;id\nc,d;3\n",
    }
    put_configs(hub, repo_id, files, c={"sep": ";"})
    frame = read(spark, repo_id, config="*")
    assert frame.schema.simpleString() == "struct<id:bigint,meta:struct<x:bigint,y:string>,score:double,note:string>"
    assert [list(row.values()) for row in rows(frame)] == [
        [1, {"x": 1, "y": None}, 1.0, None],
        [2, {"x": 2, "y": "b"}, 0.5, None],
        [3, None, None, "c,d"],
    ]
    assert column(frame.filter("meta.y IS NULL"), "meta.x") == [1, None]
    assert column(read(spark, repo_id, config="*", columns="note", filters="[('id', '>', 1)]"), "note") == [None, "c,d"]


def test_types_that_clash_are_refused_until_the_user_chooses(spark, hub, repo_id):
    files = {"a/train.parquet": {"id": [1], "code": [7]}, "b/train.parquet": {"id": [2], "code": ["007"]}}
    put_configs(hub, repo_id, {path: parquet_bytes(data) for path, data in files.items()})
    assert "Column 'code' is bigint in config 'a'" in failure(lambda: read(spark, repo_id, config="*"))
    assert column(read(spark, repo_id, config="*", columns="id")) == [1, 2]
    typed = spark.read.format("huggingface").schema("code string").option("config", "*").load(repo_id)
    assert column(typed, "code") == ["7", "007"]


def test_labels_keep_the_meaning_that_each_config_gives_them(spark, hub, repo_id):
    files = {f"{name}/train.parquet": parquet_bytes({"label": [0, 1]}) for name in "abc"}
    files["c/train.parquet"] = parquet_bytes({"label": [0, 1], "extra": [1, 2]})
    extra = [{"name": "extra", "dtype": "int64"}]
    features = {"a": label("neg", "pos"), "b": label("pos", "neg"), "c": label("neg", "pos") + extra}
    put_configs(hub, repo_id, files, features)
    assert "stand for other labels" in failure(lambda: read(spark, repo_id, config="*"))
    named = read(spark, repo_id, config="*", labels="names")
    assert column(named, "label") == ["neg", "pos", "pos", "neg", "neg", "pos"]
    assert column(named.filter("label = 'pos'"), "_metadata.row_index") == [1, 0, 1]
    assert read(spark, repo_id, config="*", labels="ids").schema["label"].metadata == {}
    assert "ClassLabel" in str(read(spark, repo_id, config="a,c").schema["label"].metadata)


@pytest.mark.core
def test_several_paths_are_one_read_whose_input_files_load_again(spark, hub, repo_id, bucket_id, tmp_path):
    hub.put_files(repo_id, {f"{id}.parquet": parquet_bytes({"id": [id]}) for id in (1, 2)})
    hub.put_bucket_files(bucket_id, {"rows/train.jsonl": json_lines({"id": 3})})
    write_folder(tmp_path, {"train.csv": "id\n4\n"})
    frame = spark.read.format("huggingface").load([repo_id, f"buckets/{bucket_id}/rows", str(tmp_path)])
    assert column(frame) == [1, 2, 3, 4]
    commit = hub.head(repo_id)
    hub.put_files(repo_id, {"1.parquet": parquet_bytes({"id": [5]})})

    narrowed = frame.filter("id > 1").groupBy().count()
    assert narrowed.first()[0] == 3
    assert sorted(narrowed.inputFiles()) == [
        f"file:{tmp_path}/train.csv",
        f"hf://buckets/{bucket_id}/rows/train.jsonl",
        *(f"hf://datasets/{repo_id}@{commit}/{id}.parquet" for id in (1, 2)),
    ]
    assert sorted(column(spark.read.format("huggingface").load(frame.inputFiles()))) == [1, 2, 3, 4]


def test_spark_connect_pins_every_config(spark, hub, crawls):
    with connect_session(spark) as session:
        frame = read(session, crawls, config="CC-2024-1*")
        hub.put_files(crawls, {"data/CC-2024-18/train.parquet": parquet_bytes({"id": [50]})})
        assert column(frame) == [2, 3, 4, 5]
        assert len(frame.inputFiles()) == 2


def test_an_overwrite_is_guarded_by_every_config_that_was_read(spark, hub, repo_id):
    for id, config in enumerate(["default", "other"]):
        save(spark.range(id, id + 1, 1, 1), repo_id, config=config)
    both = read(spark, repo_id, config="*")
    assert "config" in failure(lambda: save(both, repo_id, "overwrite"))
    hub.put_files(repo_id, {"other/train-extra.parquet": parquet_bytes({"id": [7]})})
    assert "changed" in failure(lambda: save(both, repo_id, "overwrite", config="other"))


def test_a_stream_refuses_several_configs(spark, crawls, tmp_path):
    assert "A stream follows one config" in failure(lambda: drain(stream(spark, crawls, config="CC-2023-*"), tmp_path))


def test_a_sample_does_not_pick_alike_in_paths_whose_files_have_one_name(spark, hub, new_id):
    paths = [new_id() for _ in range(16)]
    for number, path in enumerate(paths):
        hub.put_files(path, {"train.parquet": parquet_bytes({"id": [number]})})

    assert 0 < spark.read.format("huggingface").load(paths).sample(0.5, 1).count() < len(paths)
