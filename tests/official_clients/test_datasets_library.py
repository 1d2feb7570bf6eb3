"""`datasets` works against the local Hub."""

import datasets
import huggingface_hub.constants
import pytest

from support.official import load, load_rows, push

ROWS = [{"id": index, "text": f"row {index}"} for index in range(30)]


@pytest.fixture(autouse=True, params=["lfs", "xet", "xet-only"])
def upload_route(request, hub, monkeypatch):
    if request.param == "lfs":
        hub.settings.xet = False
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", True)
    hub.settings.storage_version = 2 if request.param == "xet-only" else 1
    return "lfs_put" if request.param == "lfs" else "shard"


def test_pushed_shards_load_and_stream_in_order(hub, repo_id, upload_route):
    push(repo_id, ROWS, num_shards=3, private=True)

    assert hub.traffic.requests(upload_route) > 0
    assert load_rows(repo_id) == ROWS
    assert load_rows(repo_id, streaming=True) == ROWS


def test_a_second_push_replaces_only_its_own_config_and_split(repo_id):
    push(repo_id, ROWS, num_shards=2)
    push(repo_id, ROWS[:5], split="test")
    push(repo_id, {"other": [1.5]}, "extra")
    push(repo_id, ROWS[:2])

    assert load(repo_id, split=None).num_rows == {"train": 2, "test": 5}
    assert load_rows(repo_id, "extra") == [{"other": 1.5}]


def test_a_pull_request_keeps_features_and_leaves_main_alone(hub, repo_id):
    features = datasets.Features({"label": datasets.ClassLabel(names=["no", "yes"])})

    commit = push(repo_id, {"label": [1, 0]}, features=features, create_pr=True)

    assert load(repo_id, revision=commit.pr_revision).features == features
    assert hub.list_files(repo_id) == [".gitattributes"]
