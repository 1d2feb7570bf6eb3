"""The requests of a write follow its change, not the size of the dataset. With short pages, few files are many."""

import pytest

from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.writing import card, ids, numbers, save

FILES = 100
PAGE = 10


def card_text(*configs):
    return "---\nconfigs:\n" + "".join(f"- {config}\n" for config in configs) + "---\n"


def shards(folder, count=FILES, extension="parquet"):
    content = parquet_bytes({"id": [7]}) if extension == "parquet" else b"id\n7\n"
    return {f"{folder}/train-{index:05}-of-{count:05}.{extension}": content for index in range(count)}


@pytest.fixture(autouse=True)
def short_pages(hub):
    hub.settings.tree_page_size = PAGE


@pytest.mark.parametrize("big", ["data_files: big/train-*", "data_dir: big"])
def test_a_write_does_not_list_the_folders_of_other_configs(spark, hub, repo_id, big):
    readme = card_text(f"{{config_name: big, {big}}}", "{config_name: small, data_files: small/train-*}")
    hub.put_files(repo_id, shards("big") | shards("small", 1) | {"README.md": readme})

    for config, mode, rows in [("small", "append", [7, 0]), ("small", "overwrite", [0]), ("new", None, [0])]:
        hub.traffic.clear()
        save(numbers(spark, 0, 1), repo_id, mode, config=config)
        assert hub.traffic.requests("tree") <= 3
        assert column(read(spark, repo_id, config=config)) == rows
    assert ids(repo_id, "new") == [0]


def test_a_pattern_that_spans_folders_is_still_followed(spark, hub, repo_id):
    readme = card_text("{config_name: all, data_files: data/*/*}", "{config_name: a, data_files: data/a/*}")
    hub.put_files(repo_id, shards("data/a", 1) | shards("data/b", 2 * PAGE) | {"README.md": readme})

    save(numbers(spark, 0, 1), repo_id, "append", config="a")

    assert column(read(spark, repo_id, config="all")) == [7, 0] + [7] * 2 * PAGE
    other_schema = spark.createDataFrame([("x",)], "text string")
    assert "in config 'all'" in failure(lambda: save(other_schema, repo_id, config="c", data_dir="data/c"))


def test_the_format_of_a_large_first_config_still_binds(spark, hub, repo_id):
    readme = card_text("{config_name: big, data_files: big/*}")
    hub.put_files(repo_id, shards("big", extension="csv") | {"README.md": readme})

    assert "mixed formats" in failure(lambda: save(numbers(spark, 0, 1), repo_id, config="new"))
    assert hub.traffic.requests("tree") <= 3


def test_an_append_does_not_read_every_footer_to_count(spark, hub, repo_id):
    hub.put_files(repo_id, shards("data"))

    save(numbers(spark, 0, 1), repo_id, "append")

    assert hub.traffic.requests("resolve") <= 2
    assert "dataset_info" not in card(hub, repo_id)
    assert read(spark, repo_id).count() == FILES + 1
