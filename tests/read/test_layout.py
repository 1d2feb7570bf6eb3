"""Configs, splits, files and row order, compared with `load_dataset`."""

import random
from datetime import datetime, timedelta, timezone

import pytest

from support.files import json_lines, store
from support.official import load
from support.parquet import parquet_bytes
from support.reading import failure, read, rows

FOLDERS = ["", "", "data/", "train/", "test/", "a-b/", "a/", "val_2/", "my.dev/", "_x/", ".cache/", "__tmp/", "k=v/"]
NAMES = ["train", "train2", "my_test", "validation", "dev", "pretrain", "Z", "part-2", "part-10", "é +#%20", "～", "😀"]

CARD = """---
configs:
- config_name: 7M
  data_files: &both
  - split: train
    path: [b/*.parquet, "a/part-?.parquet"]
  - split: extra.v2
    path: "**/[x-z].parquet"
- config_name: 'yes'
  default: true
  data_dir: b
- config_name: again
  data_files: *both
---
"""
CARD_FILES = ["a/part-1.parquet", "a/part-10.parquet", "a/z.parquet", "b/test.parquet", "b/train.parquet", "x.parquet"]


def files_at(paths):
    return {path: parquet_bytes({"file": [path, path], "row": [0, 1]}) for path in paths}


def our_rows(spark, path, **options):
    return rows(read(spark, path, **options))


def assert_same_splits(spark, path, config=None, **options):
    expected = load(path, config, split=None, **options)
    if config:
        options["config"] = config
    for split, dataset in expected.items():
        # `datasets` reads a file twice if two patterns match it.
        once = list({(row["file"], row["row"]): row for row in dataset}.values())
        assert our_rows(spark, path, split=split, **options) == once, split
    with pytest.raises(Exception, match="one of: " + ", ".join(f"'{split}'" for split in expected) + r"\."):
        our_rows(spark, path, split="absent", **options)


@pytest.mark.parametrize("seed", range(8))
def test_splits_inferred_from_random_names_are_those_of_load_dataset(spark, hub, repo_id, tmp_path, seed):
    rng = random.Random(seed)
    folders = rng.sample(FOLDERS, 4)
    files = files_at(["a.parquet"] + [f"{rng.choice(folders)}{rng.choice(NAMES)}.parquet" for _ in range(8)])

    assert_same_splits(spark, store("repo" if seed % 2 else "folder", files, hub, repo_id, tmp_path))


def test_shard_names_give_the_splits_and_hide_other_files(spark, hub, repo_id):
    names = [
        "dev-00000-of-00001",
        "train-00001-of-00002",
        "train-00000-of-00002-ab12",
        "train_x-00000-of-00001",
        "test",
    ]
    hub.put_files(repo_id, files_at(f"data/{name}.parquet" for name in names))

    assert_same_splits(spark, repo_id)


@pytest.mark.core
@pytest.mark.parametrize("config", [None, "7M", "again"])
def test_configs_of_the_card_are_those_of_load_dataset(spark, hub, repo_id, config):
    hub.put_files(repo_id, {"README.md": CARD, **files_at(CARD_FILES)})

    assert_same_splits(spark, repo_id, config)


@pytest.mark.parametrize(
    "options",
    [
        {"data_dir": "b"},
        {"data_files": ["x.parquet", "a/*"]},
        {"data_dir": "a", "data_files": {"one": "z.parquet", "two": ["part-*"]}},
    ],
)
def test_options_choose_the_files_that_load_dataset_chooses(spark, hub, repo_id, options):
    hub.put_files(repo_id, files_at(CARD_FILES))

    assert_same_splits(spark, repo_id, **options)


def test_the_standalone_yaml_replaces_keys_of_the_card(spark, hub, repo_id):
    standalone = "configs:\n- config_name: only\n  data_files: x.parquet\n"
    hub.put_files(repo_id, {"README.md": CARD, ".huggingface.yaml": standalone, **files_at(CARD_FILES)})

    assert_same_splits(spark, repo_id)


def test_one_config_of_many_lists_only_its_own_folder(spark, hub, repo_id):
    configs = "".join(f"- config_name: c{n}\n  data_files: data/c{n}/*\n" for n in range(300))
    hub.put_files(repo_id, {"README.md": f"---\nconfigs:\n{configs}---\n", **files_at(["data/c7/a.parquet"])})
    hub.traffic.clear()

    assert len(our_rows(spark, repo_id, config="c7")) == 2
    assert [request.url.split("?")[0].rsplit("/", 1)[1] for request in hub.traffic.select("tree")] == ["c7"]


@pytest.mark.core
def test_list_splits_shows_every_split_and_what_is_wrong_with_a_broken_one(spark, hub, repo_id):
    import spark_huggingface

    card = "---\nconfigs:\n- {config_name: text, data_dir: t}\n- {config_name: gone, data_files: gone/*}\n---\n"
    hub.put_files(repo_id, {"README.md": card, "t/train1.csv": "a\n1\n", "t/train2.csv": "a\n", "t/test.txt": "x"})
    hub.traffic.clear()

    listed = spark_huggingface.list_splits(repo_id).collect()

    assert [tuple(row)[:5] for row in listed] == [
        ("text", "train", "csv", 2, 6),
        ("text", "test", "text", 1, 1),
        ("gone", "train", None, None, None),
    ]
    assert "has no data file" in listed[2].problem
    assert hub.traffic.requests("tree") == 1
    assert spark_huggingface.list_splits(repo_id, spark, config="text").where("split = 'test'").count() == 1


def convert(hub, repo_id, folders):
    hub.put_files(repo_id, {"train.h5": b"not decoded"})
    hub.put_files(repo_id, files_at(f"default/{path}.parquet" for path in folders), revision="refs/convert/parquet")


def test_a_format_without_a_decoder_is_read_from_the_hubs_parquet_copy(spark, hub, repo_id):
    parts = [f"train-part{part}/0000" for part in range(11)]
    convert(hub, repo_id, [*parts, "train_extra/0000"])

    assert [row["file"] for row in our_rows(spark, repo_id)][::2] == [f"default/{part}.parquet" for part in parts]


@pytest.mark.parametrize(
    ("folders", "reason"),
    [
        (["partial-train/0000"], "only a part"),
        (["train/0000", "train/0002"], "lacks files"),
        (["train-part1/0000"], "lacks files"),
        (["test/0000"], "lacks files"),
    ],
)
def test_an_incomplete_parquet_copy_is_refused(spark, hub, repo_id, folders, reason):
    convert(hub, repo_id, folders)

    message = failure(lambda: read(spark, repo_id))

    assert reason in message and "hdf5" in message and "spark_huggingface.from_dataset" in message


def test_a_parquet_copy_that_is_absent_stale_or_of_another_revision_is_refused(spark, hub, repo_id):
    old = hub.put_files(repo_id, {"train.h5": b"first"})
    assert "no Parquet copy" in failure(lambda: read(spark, repo_id))

    convert(hub, repo_id, ["train/0000"])
    assert "only the newest commit" in failure(lambda: read(spark, repo_id, revision=old))

    hub.put_files(repo_id, {"train.h5": b"third"}, date=datetime.now(timezone.utc) + timedelta(minutes=1))
    assert "older than the data" in failure(lambda: read(spark, repo_id))


def test_json_is_read_from_its_own_files_when_the_parquet_copy_is_partial(spark, hub, repo_id):
    source = [{"id": n} for n in range(5)]
    hub.put_files(repo_id, {"train.jsonl": json_lines(*source)})
    partial = {"default/partial-train/0000.parquet": parquet_bytes({"id": [0, 1]})}
    hub.put_files(repo_id, partial, revision="refs/convert/parquet")

    assert our_rows(spark, repo_id) == source
    assert hub.traffic.requests(path="refs/convert") == 0
