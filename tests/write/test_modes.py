"""Save modes, configs and splits in repos."""

import pytest

from localhub import LocalHub
from support.official import load, push
from support.reading import read
from support.writing import card, data_files, ids, numbers, repo_ids, save, uploads


@pytest.mark.core
def test_a_new_repo_is_private_and_gets_files_and_card_in_one_commit(spark, hub, repo_id):
    save(numbers(spark, 0, 30, tasks=3), repo_id)

    assert hub.repo(repo_id).private
    assert len(hub.commits(repo_id)) == 2
    assert data_files(hub, repo_id) == [f"data/train-0000{index}-of-00003.parquet" for index in range(3)]
    assert ids(repo_id) == list(range(30))
    assert [row.id for row in read(spark, repo_id).collect()] == list(range(30))


def test_private_false_makes_a_public_repo(spark, hub, repo_id):
    save(numbers(spark, 0, 1), f"hf://datasets/{repo_id}", private=False)
    assert not hub.repo(repo_id).private


def test_the_default_mode_fails_only_where_the_split_has_rows(spark, hub, repo_id):
    save(numbers(spark, 0, 2), repo_id)
    save(numbers(spark, 2, 4), repo_id, split="test")
    save(numbers(spark, 4, 6), repo_id, subset="other")
    head = hub.head(repo_id)
    hub.traffic.clear()

    with pytest.raises(Exception, match=r"split 'train' .* already holds data.*append.*overwrite"):
        save(numbers(spark, 6, 8), repo_id)
    save(numbers(spark, 6, 8), repo_id, "ignore")

    assert (hub.head(repo_id), uploads(hub)) == (head, 0)
    assert (ids(repo_id), ids(repo_id, split="test"), ids(repo_id, "other")) == ([0, 1], [2, 3], [4, 5])


def test_an_append_adds_files_after_the_old_ones_and_renames_none(spark, hub, repo_id):
    push(repo_id, {"id": list(range(5))}, num_shards=2)
    before, commits = data_files(hub, repo_id), len(hub.commits(repo_id))

    save(numbers(spark, 5, 29, tasks=12), repo_id, "append")

    assert data_files(hub, repo_id)[:2] == before
    assert len(hub.commits(repo_id)) == commits + 1
    assert ids(repo_id) == list(range(29))


def test_an_overwrite_touches_only_its_own_config_and_split(spark, hub, repo_id):
    save(numbers(spark, 0, 6, tasks=3), repo_id)
    save(numbers(spark, 10, 12), repo_id, split="train_extra")
    save(numbers(spark, 20, 22), repo_id, config="fr")

    save(numbers(spark, 30, 33), repo_id, "overwrite")

    assert {name: list(split["id"]) for name, split in load(repo_id, split=None).items()} == {
        "train": [30, 31, 32],
        "train_extra": [10, 11],
    }
    assert ids(repo_id, "fr") == [20, 21]
    assert len(data_files(hub, repo_id)) == 3


def test_the_only_split_can_be_overwritten_with_another_schema(spark, repo_id):
    push(repo_id, {"text": ["a"]})
    save(numbers(spark, 0, 2), repo_id, "overwrite")
    assert load(repo_id).to_dict() == {"id": [0, 1]}


def test_a_dataset_can_be_overwritten_with_rows_read_from_it(spark, repo_id):
    push(repo_id, {"id": list(range(6))}, num_shards=2)
    save(read(spark, repo_id).filter("id % 2 = 0"), repo_id, "overwrite")
    assert ids(repo_id) == [0, 2, 4]


def test_push_to_hub_can_go_on_where_a_write_left_off(spark, repo_id):
    save(numbers(spark, 0, 2), repo_id)
    push(repo_id, {"id": [7]}, split="test")
    assert (ids(repo_id), ids(repo_id, split="test")) == ([0, 1], [7])


def test_an_empty_write_keeps_the_schema_and_can_be_appended_to(spark, hub, repo_id):
    save(numbers(spark, 0, 3), repo_id)
    save(numbers(spark, 0, 0), repo_id, "overwrite")

    assert list(load(repo_id, streaming=True)) == []
    assert (read(spark, repo_id).columns, read(spark, repo_id).count()) == (["id"], 0)

    save(numbers(spark, 5, 7), repo_id, "append")
    assert ids(repo_id) == [5, 6]
    assert data_files(hub, repo_id) == ["data/train-00000-of-00001.parquet"]


def test_an_emptied_split_does_not_keep_the_others_from_loading(spark, hub, repo_id):
    save(numbers(spark, 0, 3), repo_id)
    save(numbers(spark, 3, 5), repo_id, split="test")

    save(numbers(spark, 0, 0), repo_id, "overwrite")
    assert load(repo_id, split=None).num_rows == {"test": 2}
    assert read(spark, repo_id).count() == 0

    save(numbers(spark, 8, 9), repo_id)
    assert load(repo_id, split=None).num_rows == {"train": 1, "test": 2}
    assert "empty_splits" not in card(hub, repo_id)["configs"][0]


def test_an_empty_append_makes_no_commit(spark, hub, repo_id):
    save(numbers(spark, 0, 3), repo_id)
    head = hub.head(repo_id)
    save(numbers(spark, 0, 0), repo_id, "append")
    assert hub.head(repo_id) == head


def test_an_overwrite_deletes_nothing_outside_its_data_dir(spark, hub, repo_id):
    save(numbers(spark, 0, 2, tasks=2), repo_id, "overwrite", data_dir="en")
    save(numbers(spark, 2, 4), repo_id, "overwrite", data_dir="fr [1]")
    assert (ids(repo_id), repo_ids(hub, repo_id, prefix="en/")) == ([2, 3], [0, 1])

    save(numbers(spark, 4, 5), f"{repo_id}/en", "overwrite")
    assert (ids(repo_id), repo_ids(hub, repo_id)) == ([4], [4, 2, 3])


def test_a_commit_message_stays_text(spark, hub, repo_id):
    save(numbers(spark, 0, 1), repo_id, commit_message='A "title" é\n{"key": "deletedFile"}', commit_description="More")
    commit = hub.commits(repo_id)[0]
    assert commit.title == 'A "title" é'
    assert commit.description.startswith('{"key": "deletedFile"}\n\nMore')


@pytest.mark.parametrize("storage", ["xet", "xet_only", "lfs", "lfs_in_parts"])
def test_each_kind_of_storage_takes_the_rows(spark, hub, repo_id, storage):
    hub.settings.xet = storage.startswith("xet")
    hub.settings.storage_version = 2 if storage == "xet_only" else 1
    hub.settings.lfs_part_bytes = 1000 if storage == "lfs_in_parts" else 1 << 24

    save(numbers(spark, 0, 5000), repo_id)

    assert repo_ids(hub, repo_id) == list(range(5000))
    assert bool(hub.traffic.requests("lfs_batch")) == storage.startswith("lfs")
    assert (hub.traffic.requests("lfs_part") > 10) == (storage == "lfs_in_parts")
    assert not any(request.token for request in hub.traffic.select("s3"))


def test_rationed_requests_do_not_grow_with_tasks(spark, hub, new_id):
    def cost(tasks):
        hub.traffic.clear()
        save(numbers(spark, 0, 100, tasks), new_id())
        return hub.traffic.rationed_requests()

    assert cost(20) == cost(1) <= 8


@pytest.mark.parametrize("xet", [True, False])
def test_the_endpoint_option_gets_every_request_of_a_write(spark, hub, repo_id, xet):
    with LocalHub() as other:
        other.settings.xet = xet
        for start in (0, 2):
            save(numbers(spark, start, start + 2), repo_id, "append", endpoint=other.endpoint, token=other.token)
        assert repo_ids(other, repo_id) == [0, 1, 2, 3]
    assert hub.traffic.requests() == 0
