"""Writing into repos that others laid out."""

import json

import pyarrow as pa
import pytest

from support.official import load, push
from support.parquet import parquet_bytes
from support.reading import read
from support.ways import PLAIN
from support.writing import card, ids, numbers, save, uploads


def rows(*values):
    return parquet_bytes({"id": list(values)})


def everything(repo_id, configs=(None,)):
    return {
        (config, name): list(split["id"])
        for config in configs
        for name, split in load(repo_id, config, split=None).items()
    }


def with_configs(text):
    return f"---\nconfigs:\n{text}\n---\n"


LAYOUTS = {
    "one file and no card": {"all.parquet": rows(1, 2)},
    "splits by file name": {"z_train.parquet": rows(1, 2), "dev.parquet": rows(3), "notes.md": "x"},
    "splits by folder": {"train/b.parquet": rows(2), "train/a/1.parquet": rows(1), "test/a.parquet": rows(3)},
    "shards and no card": {
        "data/train-00000-of-00001-abc.parquet": rows(1, 2),
        "data/dev-00000-of-00001.parquet": rows(3),
    },
    "a glob for the whole folder": {
        "README.md": with_configs("- config_name: default\n  data_files: data/*"),
        "data/zz.parquet": rows(1, 2),
    },
    "a glob for the whole repo": {
        "README.md": with_configs("- config_name: default\n  data_files: '**/*.parquet'"),
        "z/z.parquet": rows(1, 2),
    },
    "another split's file named like ours": {
        "README.md": with_configs(
            "- config_name: default\n  data_files:\n  - {split: train, path: data/a.parquet}\n"
            "  - {split: extra, path: data/train-extra*}"
        ),
        "data/a.parquet": rows(1, 2),
        "data/train-extra.parquet": rows(3),
    },
    "a config with a data_dir": {
        "README.md": with_configs("- config_name: default\n  data_dir: v1"),
        "v1/train.parquet": rows(1, 2),
        "v1/val.parquet": rows(3),
    },
    "a standalone YAML file": {
        ".huggingface.yaml": "configs:\n- config_name: default\n  data_files: x.parquet\n",
        "x.parquet": rows(1, 2),
        "unused.parquet": rows(9),
    },
    "a legacy dataset_infos.json": {
        "data/train-00000-of-00001.parquet": rows(1, 2),
        "dataset_infos.json": json.dumps(
            {
                "user--old": {
                    "features": {"id": {"dtype": "int64", "_type": "Value"}},
                    "splits": {"train": {"name": "train", "num_bytes": 16, "num_examples": 2}},
                    "download_size": 1,
                    "dataset_size": 16,
                }
            }
        ),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_write_changes_only_the_rows_of_its_split(spark, hub, repo_id, layout):
    hub.put_files(repo_id, LAYOUTS[layout])
    expected = everything(repo_id)

    save(numbers(spark, 10, 12), repo_id, "append")
    save(numbers(spark, 20, 21), repo_id, split="holdout")
    save(numbers(spark, 12, 13), repo_id, "append")
    expected |= {(None, "train"): [1, 2, 10, 11, 12], (None, "holdout"): [20]}
    assert everything(repo_id) == expected
    assert [row.id for row in read(spark, repo_id).collect()] == [1, 2, 10, 11, 12]

    save(numbers(spark, 30, 31), repo_id, config="new")
    save(numbers(spark, 40, 41), repo_id, "overwrite")
    assert everything(repo_id, [None, "new"]) == expected | {(None, "train"): [40], ("new", "train"): [30]}


def test_a_config_that_spans_others_follows_them(spark, hub, repo_id):
    configs = "- {config_name: en, data_files: en/train-*}\n- {config_name: every, data_files: '*/train-*'}"
    hub.put_files(repo_id, {"README.md": with_configs(configs), "en/train-00000-of-00001.parquet": rows(1)})

    save(numbers(spark, 5, 6), repo_id, "overwrite", config="en")

    assert everything(repo_id, ["en", "every"]) == {("en", "train"): [5], ("every", "train"): [5]}
    assert card(hub, repo_id)["configs"][1]["data_files"] == "*/train-*"


def test_the_rest_of_the_card_stays_as_its_author_left_it(spark, hub, repo_id):
    front = "---\n# Ask first\nlicense:   'mit'  # why not\ntags: [a, no]\n"
    body = "---\n\n# Title\n\n---\nText with é and trailing spaces  \n"
    hub.put_files(repo_id, {"README.md": front + body})

    save(numbers(spark, 0, 2), repo_id, config="yes # it's [ok]")

    text = hub.read_file(repo_id, "README.md").decode()
    assert text.startswith(front) and text.endswith(body)
    assert card(hub, repo_id)["configs"][0]["config_name"] == "yes # it's [ok]"
    assert ids(repo_id) == [0, 1]


def test_the_pictures_of_a_card_are_not_data(spark, hub, repo_id):
    hub.put_files(repo_id, {"README.md": "![](assets/logo.png)", "assets/logo.png": b"png", "LICENSE.txt": "MIT"})
    save(numbers(spark, 0, 2), repo_id, split="test")
    assert everything(repo_id) == {(None, "test"): [0, 1]}


def test_files_without_a_card_keep_types_that_spark_lacks(spark, hub, repo_id):
    table = pa.table({"at": pa.array([1001], pa.timestamp("ns")), "small": pa.array([[200]], pa.list_(pa.uint8()))})
    hub.put_files(repo_id, {"all.parquet": parquet_bytes(table)})

    rows = read(spark, repo_id)
    save(rows, repo_id, "append", **PLAIN)
    save(rows, repo_id, "append")

    loaded = load(repo_id).data.table
    assert loaded.schema.types == table.schema.types
    # Spark's rows end at microseconds, but a copy keeps every digit.
    assert loaded["at"].cast("int64").to_pylist() == [1001, 1000, 1001]


def test_a_second_default_config_is_refused(spark, hub, repo_id):
    configs = "- {config_name: en, default: true, data_files: a.parquet}"
    hub.put_files(repo_id, {"README.md": with_configs(configs), "a.parquet": rows(1)})
    with pytest.raises(Exception, match="'en' is the default"):
        save(numbers(spark, 0, 1), repo_id, config="default")
    save(numbers(spark, 2, 3), repo_id, "append")
    assert ids(repo_id, "en") == [1, 2]


def test_counts_that_another_writer_left_stale_are_corrected(spark, hub, repo_id):
    push(repo_id, {"id": [0, 1]})
    hub.put_files(repo_id, {"data/train-00001-of-00002.parquet": rows(2, 3, 4)})
    save(numbers(spark, 5, 6), repo_id, "append")
    assert ids(repo_id) == list(range(6))


def test_a_split_of_another_format_can_be_overwritten_if_it_is_the_only_one(spark, hub, repo_id):
    configs = "- {config_name: default, data_files: a.csv, sep: ';'}"
    hub.put_files(repo_id, {"README.md": with_configs(configs), "a.csv": "x;y\n1;2\n"})
    save(numbers(spark, 0, 2), repo_id, "overwrite")
    assert ids(repo_id) == [0, 1]
    assert "a.csv" not in hub.list_files(repo_id)


def test_an_overwrite_spares_files_that_were_data_only_by_default(spark, hub, repo_id):
    hub.put_files(repo_id, {"notes.txt": "keep me"})
    save(numbers(spark, 0, 2), repo_id, "overwrite")
    assert ids(repo_id) == [0, 1]
    assert "notes.txt" in hub.list_files(repo_id)


@pytest.mark.parametrize(
    "mode, options", [("append", {}), ("overwrite", {"split": "test"}), ("overwrite", {"config": "new"})]
)
def test_mixing_formats_is_refused(spark, hub, repo_id, mode, options):
    hub.put_files(repo_id, {"train.csv": "id\n1\n"})
    with pytest.raises(Exception, match=r"'train.csv'.*mixed formats"):
        save(numbers(spark, 0, 2), repo_id, mode, **options)
    assert uploads(hub) == 0


def test_files_move_on_to_a_new_folder_before_one_is_full(spark, hub, repo_id):
    content = rows(0)
    hub.put_files(repo_id, {f"data/train-{index:05}-of-09898.parquet": content for index in range(9898)})

    save(numbers(spark, 1, 6), repo_id, "append", maxRecordsPerFile=1)
    save(numbers(spark, 6, 7), repo_id, "append")

    assert card(hub, repo_id)["configs"][0]["data_files"] == [
        {"split": "train", "path": ["data/train-*", "data/train/**/*.parquet"]}
    ]
    assert [path for path in hub.list_files(repo_id) if path.startswith("data/train/")] == [
        *(f"data/train/train-0000{index}-of-00003.parquet" for index in range(3)),
        "data/train/train-00003-of-00004.parquet",
    ]
    assert "dataset_info" not in card(hub, repo_id)
