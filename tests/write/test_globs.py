"""An author's globs keep their meaning."""

import pytest
import yaml

from support.official import load
from support.parquet import parquet_bytes
from support.reading import failure, read
from support.writing import card, data_files, ids, numbers, save, uploads


def put_web(hub, repo_id, everything="data/*/*", name="000.parquet"):
    """A config for each of two folders, and `default` over all folders, with their counts."""
    files = {f"data/a/{name}": parquet_bytes({"id": [1, 2]}), f"data/b/{name}": parquet_bytes({"id": [3]})}
    size_a, size_b = map(len, files.values())
    configs = [("default", everything, 3, size_a + size_b), ("a", "data/a/*", 2, size_a), ("b", "data/b/*", 1, size_b)]
    front = {
        "configs": [{"config_name": config, "data_files": glob} for config, glob, _, _ in configs],
        "dataset_info": [
            {
                "config_name": config,
                "features": [{"name": "id", "dtype": "int64"}],
                "splits": [{"name": "train", "num_bytes": 8 * rows, "num_examples": rows}],
                "download_size": size,
                "dataset_size": 8 * rows,
            }
            for config, _, rows, size in configs
        ],
    }
    hub.put_files(repo_id, files | {"README.md": f"---\n{yaml.safe_dump(front)}---\n"})
    return front["configs"]


@pytest.mark.parametrize(
    "everything, name",
    [("data/*/*", "000.parquet"), ("**/*.parquet", "zz.parquet"), ("data/*/part-*", "part-7.parquet")],
)
def test_a_spanning_config_follows_a_takedown_and_an_append(spark, hub, repo_id, everything, name):
    configs = put_web(hub, repo_id, everything, name)

    save(read(spark, repo_id, config="a").filter("id != 1"), repo_id, "overwrite", config="a")
    save(numbers(spark, 4, 5), repo_id, "append", config="b")
    save(numbers(spark, 5, 6), repo_id, "append", config="b")

    assert (ids(repo_id), ids(repo_id, "a"), ids(repo_id, "b")) == ([2, 3, 4, 5], [2], [3, 4, 5])
    assert card(hub, repo_id)["configs"] == configs
    assert card(hub, repo_id)["dataset_info"][0]["splits"][0]["num_examples"] == 4
    assert f"data/a/{name}" not in data_files(hub, repo_id)


def test_a_spanning_config_takes_the_new_folders_that_it_covers(spark, hub, repo_id):
    configs = put_web(hub, repo_id)
    save(numbers(spark, 4, 5), repo_id, config="c", data_dir="data/c")
    save(numbers(spark, 5, 6), repo_id, "overwrite", data_dir="data/d")
    save(numbers(spark, 6, 7), repo_id, "append")
    save(numbers(spark, 8, 9), repo_id, config="apart")
    save(numbers(spark, 9, 10), repo_id, config="a", split="test")

    assert (ids(repo_id), ids(repo_id, "b"), ids(repo_id, "c")) == ([1, 2, 3, 4, 5, 6], [3], [4])
    assert card(hub, repo_id)["configs"][0] == configs[0]


def test_a_spanning_config_follows_an_emptied_or_partitioned_part(spark, hub, repo_id):
    put_web(hub, repo_id)
    save(numbers(spark, 0, 0), repo_id, "overwrite", config="a")
    assert ids(repo_id) == [3]

    save(numbers(spark, 7, 9), repo_id, "overwrite", ["id"], config="a")
    assert (sorted(ids(repo_id)), ids(repo_id, "a")) == ([3, 7, 8], [7, 8])
    assert card(hub, repo_id)["configs"][0]["data_files"][0]["path"][0] == "data/*/*"


def test_a_config_that_is_a_folder_follows_too(spark, hub, repo_id):
    configs = "configs:\n- {config_name: default, data_dir: data}\n- {config_name: a, data_dir: data/a}\n"
    files = {"data/a/0.parquet": parquet_bytes({"id": [1]}), "data/b/0.parquet": parquet_bytes({"id": [3]})}
    hub.put_files(repo_id, files | {"README.md": f"---\n{configs}---\n"})
    save(numbers(spark, 2, 3), repo_id, "overwrite", config="a")
    assert (ids(repo_id), ids(repo_id, "a")) == ([2, 3], [2])


@pytest.mark.parametrize("options", [{"config": "a"}, {"config": "c", "data_dir": "data/c"}])
def test_rows_that_would_break_the_spanning_schema_are_refused(spark, hub, repo_id, options):
    put_web(hub, repo_id)
    rows = numbers(spark, 0, 1).selectExpr("id", "'x' as note")
    assert "schema of the split 'train'" in failure(lambda: save(rows, repo_id, "overwrite", **options))
    assert uploads(hub) == 0

    save(rows, repo_id, config="noted")
    assert load(repo_id, "noted").column_names == ["id", "note"]


def test_a_spanning_config_is_overwritten_through_its_parts(spark, hub, repo_id):
    put_web(hub, repo_id)
    refusal = failure(lambda: save(read(spark, repo_id).filter("id != 1"), repo_id, "overwrite"))
    assert "configs 'a', 'b'. Load and overwrite each of those" in refusal

    for config in "ab":
        save(read(spark, repo_id, config=config).filter("id != 1"), repo_id, "overwrite", config=config)
    assert ids(repo_id) == [2, 3]


def test_a_glob_is_never_turned_into_a_list(spark, hub, repo_id):
    files = {f"data/{name}.parquet": parquet_bytes({"id": [1]}) for name in "az"}
    hub.put_files(repo_id, files | {"README.md": "---\nconfigs:\n- {config_name: default, data_files: data/*}\n---\n"})
    rows = numbers(spark, 5, 6)
    assert "Choose a folder outside" in failure(lambda: save(rows, repo_id, split="test", data_dir="data"))

    save(rows, repo_id, split="test", data_dir="held-out")
    assert (ids(repo_id), ids(repo_id, split="test")) == ([1, 1], [5])
