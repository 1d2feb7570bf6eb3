"""A write finds its target as a read does."""

import pytest

from support.official import load, push
from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.writing import card, data_files, ids, numbers, save, table_name, uploads


def splits(repo_id, config=None):
    return {name: list(split["id"]) for name, split in load(repo_id, config, split=None).items()}


def put_configs(hub, repo_id, configs):
    """Lays out {config: {split: ids}} as `push_to_hub` does."""
    files, entries = {}, []
    for config, rows in configs.items():
        files |= {f"{config}/{split}-00000-of-00001.parquet": parquet_bytes({"id": rows[split]}) for split in rows}
        patterns = ", ".join(f"{{split: {split}, path: {config}/{split}-*}}" for split in rows)
        entries.append(f"- {{config_name: {config}, data_files: [{patterns}]}}\n")
    hub.put_files(repo_id, files | {"README.md": f"---\nconfigs:\n{''.join(entries)}---\n"})


def test_the_only_config_takes_every_mode(spark, hub, repo_id):
    put_configs(hub, repo_id, {"plain_text": {"train": [1, 2, 3], "test": [4]}})

    assert "HF_SPLIT_EXISTS" in failure(lambda: save(numbers(spark, 0, 1), repo_id))
    save(numbers(spark, 0, 1), repo_id, "ignore")
    save(read(spark, repo_id).filter("id != 2"), repo_id, "overwrite")
    save(numbers(spark, 9, 10), repo_id, split="extra")

    assert [entry["config_name"] for entry in card(hub, repo_id)["configs"]] == ["plain_text"]
    assert splits(repo_id) == {"train": [1, 3], "test": [4], "extra": [9]}


@pytest.mark.parametrize("split", ["test", "all", "train+test[:1]"])
def test_rows_of_other_splits_replace_train_only_if_it_is_named(spark, hub, repo_id, split):
    put_configs(hub, repo_id, {"default": {"train": [1], "test": [2]}})
    rows = read(spark, repo_id, split=split)
    expected = column(rows)

    for write in (lambda: save(rows, repo_id, "overwrite"), rows.writeTo(table_name(spark, repo_id)).replace):
        assert "Say which split to replace with the option split" in failure(write)
    assert uploads(hub) == 0

    save(rows, repo_id, "overwrite", split="train")
    assert splits(repo_id) == {"train": expected, "test": [2]}


def test_a_checkpoint_of_another_split_does_not_replace_train(spark, hub, repo_id):
    put_configs(hub, repo_id, {"default": {"train": [1], "test": [2]}})
    rows = read(spark, repo_id, split="test").localCheckpoint()
    assert "HF_AMBIGUOUS_TARGET" in failure(lambda: save(rows, repo_id, "overwrite"))


def test_another_split_may_choose_the_rows_to_keep(spark, hub, repo_id):
    put_configs(hub, repo_id, {"default": {"train": [1, 2], "test": [2]}})
    save(read(spark, repo_id).join(read(spark, repo_id, split="test"), "id", "left_anti"), repo_id, "overwrite")
    assert ids(repo_id) == [1]


def test_rows_of_a_config_are_not_sent_to_another_by_default(spark, hub, repo_id):
    put_configs(hub, repo_id, {"en": {"train": [1, 2]}, "fr": {"train": [3]}})
    rows = read(spark, repo_id, config="en").filter("id = 1")
    assert "with the option config" in failure(lambda: save(rows, repo_id, "overwrite"))
    save(rows, repo_id, "overwrite", config="en")
    assert (ids(repo_id, "en"), ids(repo_id, "fr")) == ([1], [3])


def test_the_folder_of_a_config_names_that_config(spark, hub, repo_id):
    put_configs(hub, repo_id, {"default": {"train": [9]}, "en": {"train": [1, 2], "test": [3]}})
    save(read(spark, repo_id, data_dir="en").filter("id = 1"), f"hf://datasets/{repo_id}/en", "overwrite")
    assert (splits(repo_id, "en"), ids(repo_id)) == ({"train": [1], "test": [3]}, [9])


def test_overwriting_one_folder_of_a_split_keeps_the_others(spark, repo_id):
    save(numbers(spark, 0, 2), repo_id, data_dir="2024")
    save(numbers(spark, 2, 4), repo_id, "append", data_dir="2025")
    save(read(spark, repo_id, data_dir="2025").filter("id = 3"), repo_id, "overwrite", data_dir="2025")
    assert ids(repo_id) == [0, 1, 3]


@pytest.mark.parametrize(
    "path, options",
    [
        ("hf://datasets/{}/train.jsonl", {}),
        ("hf://datasets/{}/data/train.csv.gz", {}),
        ("hf://buckets/{}/stage/rows.parquet", {}),
        ("{}", {"data_dir": "rows.parquet"}),
        ("{}/NOTES/more", {}),
    ],
)
def test_the_name_of_a_file_is_refused(spark, hub, repo_id, path, options):
    hub.put_files(repo_id, {"NOTES": "text"})
    assert "is the name of a file" in failure(lambda: save(numbers(spark, 0, 1), path.format(repo_id), **options))
    assert uploads(hub) == 0


def test_a_dataset_or_an_old_folder_may_be_named_like_a_file(spark, hub, repo_id):
    hub.put_files(f"{repo_id}.csv", {"rows.parquet/train-00000-of-00001.parquet": parquet_bytes({"id": [1]})})
    save(numbers(spark, 2, 3), f"{repo_id}.csv", "append")
    save(numbers(spark, 3, 4), f"{repo_id}.csv/rows.parquet", "append")
    assert sorted(ids(f"{repo_id}.csv")) == [1, 2, 3]


def test_what_was_deleted_by_hand_leaves_the_card(spark, hub, api, repo_id):
    for config, split in [("gone", "train"), ("default", "train"), ("default", "test"), ("b", "train"), ("b", "test")]:
        push(repo_id, {"id": [1]}, config, split=split)
    doomed = [path for path in data_files(hub, repo_id) if path.startswith("gone/") or "/test-" in path]
    api.delete_files(repo_id, doomed, repo_type="dataset")

    save(numbers(spark, 5, 6), repo_id, split="extra")

    assert {entry["config_name"] for entry in card(hub, repo_id)["dataset_info"]} == {"default", "b"}
    assert (splits(repo_id), splits(repo_id, "b")) == ({"train": [1], "extra": [5]}, {"train": [1]})


def test_an_append_without_rows_still_sets_the_card(spark, hub, repo_id):
    put_configs(hub, repo_id, {"default": {"train": [1]}})
    save(numbers(spark, 0, 0), repo_id, "append", card='{"license": "mit"}')
    assert (card(hub, repo_id)["license"], ids(repo_id)) == ("mit", [1])
