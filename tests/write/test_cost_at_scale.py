"""The requests of a write follow its change, not the size of the dataset. With short pages, few files are many."""

import pytest

from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.writing import bucket_ids, card, ids, numbers, save, table_name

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


def test_a_write_to_a_bucket_does_not_list_the_folders_of_other_configs(spark, hub, bucket_id):
    readme = card_text("{config_name: big, data_files: big/train-*}", "{config_name: small, data_files: small/train-*}")
    hub.put_bucket_files(bucket_id, shards("big", 3 * FILES) | shards("small", 1) | {"README.md": readme})
    path = f"buckets/{bucket_id}"
    writes = [
        (lambda: save(numbers(spark, 0, 2), path, "append", config="small"), [7, 0, 1]),
        (lambda: spark.sql(f"DELETE FROM {table_name(spark, path, 'small', 'train')} WHERE id = 0"), [7, 1]),
        (lambda: save(numbers(spark, 5, 6), path, "overwrite", config="small"), [5]),
    ]
    for write, rows in writes:
        hub.traffic.clear()
        write()
        assert hub.traffic.requests("bucket_tree") <= 12
        assert bucket_ids(hub, bucket_id, "small/") == rows


def test_a_delete_rewrites_and_counts_only_its_files(spark, hub, repo_id):
    files = {f"data/train-{index:05}.parquet": parquet_bytes({"id": [index, -1]}) for index in range(FILES)}
    sizes = f"{{download_size: {sum(map(len, files.values()))}, splits: [{{name: train, num_examples: {2 * FILES}}}]}}"
    hub.put_files(repo_id, files | {"README.md": f"---\ndataset_info: {sizes}\n---\n"})

    spark.sql(f"DELETE FROM {table_name(spark, repo_id)} WHERE id IN (3, 50)")

    changed = [path for path, content in files.items() if hub.read_file(repo_id, path) != content]
    assert changed == ["data/train-00003.parquet", "data/train-00050.parquet"]
    assert card(hub, repo_id)["dataset_info"]["splits"][0]["num_examples"] == 2 * FILES - 2


def test_a_staged_append_is_not_merged_over_a_change_of_columns(spark, hub, repo_id):
    """The card has no counts here, in which the two would conflict."""
    hub.put_files(repo_id, shards("data", 70))
    save(numbers(spark, 0, 1), repo_id, "append")
    alter = f"ALTER TABLE {table_name(spark, repo_id)} RENAME COLUMN id TO number"
    hub.faults.before("merge", lambda _: spark.sql(alter))
    options = {"maxRecordsPerFile": 1, "max_operations_per_commit": 2}

    assert "HF_STALE_READ" in failure(lambda: save(numbers(spark, 1, 4), repo_id, "append", **options))
    assert column(read(spark, repo_id), "number") == [7] * 70 + [0]
