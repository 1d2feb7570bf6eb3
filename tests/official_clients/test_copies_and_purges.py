"""`huggingface_hub` copies files by hash and purges a history on the local Hub, which refuses what the Hub would."""

import pytest
from huggingface_hub import CommitOperationCopy, errors

from support.http import send

DATASET = {"repo_type": "dataset"}


def copy(api, source, target, kind="dataset"):
    operation = CommitOperationCopy("a.parquet", "b.parquet", src_repo_id=source, src_repo_type=kind)
    api.create_commit(target, [operation], commit_message="Copy", **DATASET)


def new_store(hub, name, kind, files):
    hub.settings.storage_version = 2 if kind == "v2" else 1
    (hub.put_bucket_files if kind == "bucket" else hub.put_files)(name, files)
    return name


@pytest.mark.parametrize(("source_kind", "target_kind"), [("v1", "v1"), ("v1", "v2"), ("v2", "v2"), ("bucket", "v2")])
def test_a_file_is_copied_to_another_repo_without_its_bytes(hub, api, new_id, noise, source_kind, target_kind):
    data = noise(200_000)
    source = new_store(hub, new_id(), source_kind, {"a.parquet": data})
    target = new_store(hub, new_id(), target_kind, {})

    copy(api, source, target, "bucket" if source_kind == "bucket" else "dataset")

    assert hub.read_file(target, "b.parquet") == data
    assert hub.traffic.requests("cdn", "cas", "s3") == 0


@pytest.mark.parametrize("kind", ["v1", "v2"])
def test_a_file_is_copied_from_an_old_commit_and_into_a_bucket(hub, api, repo_id, bucket_id, noise, kind):
    data = noise(1000)
    old = hub.head(new_store(hub, repo_id, kind, {"a.parquet": data}))
    hub.put_files(repo_id, {}, delete=["a.parquet"])
    hub.create_bucket(bucket_id)

    api.create_commit(repo_id, [CommitOperationCopy("a.parquet", "b.parquet", old)], commit_message="Copy", **DATASET)
    api.copy_files(f"hf://datasets/{repo_id}/b.parquet", f"hf://buckets/{bucket_id}/c.parquet")
    api.copy_files(f"hf://buckets/{bucket_id}/c.parquet", f"hf://buckets/{bucket_id}/d.parquet")

    assert hub.read_bucket_file(bucket_id, "d.parquet") == data
    assert hub.traffic.requests("cdn", "cas", "s3") == 0


def test_copies_fail_across_regions_and_under_a_status_of_success(hub, api, new_id, noise):
    source, target, bucket = new_store(hub, new_id(), "v1", {"a.parquet": noise(1000)}), new_id(), new_id()
    hub.create_repo(target)
    hub.create_bucket(bucket)

    hub.faults.partial_duplicate()
    with pytest.raises(errors.FileDuplicationError, match="Internal error"):
        copy(api, source, target)
    hub.repo(source).region = "eu"
    with pytest.raises(errors.FileDuplicationError, match="another storage region"):
        copy(api, source, target)
    with pytest.raises(errors.HfHubHTTPError, match="another storage region"):
        api.copy_files(f"hf://datasets/{source}/a.parquet", f"hf://buckets/{bucket}/a.parquet")
    assert (hub.list_files(target), hub.list_bucket_files(bucket)) == ([".gitattributes"], [])


def test_a_repo_of_version_1_takes_no_file_without_its_sha256(hub, repo_id, bucket_id, noise):
    hub.put_bucket_files(bucket_id, {"a.parquet": noise(200_000)})
    hub.create_repo(repo_id)
    file = {"xetHash": hub.bucket(bucket_id).files["a.parquet"].blob.xet_hash, "filename": "a.parquet"}
    body = {"target": {"type": "dataset", "name": repo_id}, "files": [file]}

    answer = send("POST", f"{hub.endpoint}/api/buckets/{bucket_id}/lfs-files/duplicate", token=hub.token, json=body)

    assert [failure["xetHash"] for failure in answer.json()["failed"]] == [file["xetHash"]]
    assert hub.repo(repo_id).by_xet_hash == {}


def test_a_squash_leaves_one_commit_but_keeps_the_objects_and_the_tags(hub, api, repo_id, noise):
    hub.settings.tree_page_size = 2
    tagged, untagged, _ = (hub.put_files(repo_id, {"a.parquet": noise(100)}) for _ in range(3))
    hub.create_tag(repo_id, "v1", tagged)

    api.super_squash_history(repo_id, **DATASET)

    assert len(api.list_repo_commits(repo_id, **DATASET)) == 1
    assert [file.filename for file in api.list_lfs_files(repo_id, **DATASET)] == ["a.parquet"] * 3
    assert api.dataset_info(repo_id, revision="v1").sha == tagged
    with pytest.raises(errors.RevisionNotFoundError):
        api.dataset_info(repo_id, revision=untagged)


@pytest.mark.parametrize("rewrites", [True, False])
def test_a_purged_file_is_gone_from_every_commit(hub, api, repo_id, noise, rewrites):
    hub.create_tag(repo_id, "v1", hub.put_files(repo_id, {"a.parquet": noise(100)}))
    head = hub.put_files(repo_id, {"b.parquet": noise(100)}, delete=["a.parquet"])
    purged = [file for file in api.list_lfs_files(repo_id, **DATASET) if file.filename == "a.parquet"]

    api.permanently_delete_lfs_files(repo_id, purged, rewrite_history=rewrites, **DATASET)

    assert [file.filename for file in api.list_lfs_files(repo_id, **DATASET)] == ["b.parquet"]
    assert ("a.parquet" in hub.list_files(repo_id, "v1"), hub.head(repo_id) == head) == (not rewrites, not rewrites)
    with pytest.raises(errors.EntryNotFoundError):
        api.hf_hub_download(repo_id, "a.parquet", revision="v1", **DATASET)
