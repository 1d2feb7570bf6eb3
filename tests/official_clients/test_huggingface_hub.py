"""`huggingface_hub` works against the local Hub, and raises the errors that it raises on the real one."""

import random
from datetime import datetime, timezone
from pathlib import Path

import pytest
from huggingface_hub import CommitOperationAdd, HfFileSystem, constants, errors

DATASET = {"repo_type": "dataset"}


def add(api, repo_id, files, **options):
    operations = [CommitOperationAdd(path, data) for path, data in files.items()]
    return api.create_commit(repo_id, operations, commit_message="Add", **DATASET, **options)


def test_listings_are_paged_and_siblings_are_cut_short(hub, api, repo_id):
    paths = [f"data/{index // 1000}/{index}.parquet" for index in range(2500)]
    hub.put_files(repo_id, dict.fromkeys(paths, b"PAR1"))

    assert sorted(api.list_repo_files(repo_id, **DATASET)) == sorted([".gitattributes", *paths])
    assert hub.traffic.requests("tree") == 3
    assert [each.path for each in api.list_repo_tree(repo_id, "data", **DATASET)] == ["data/0", "data/1", "data/2"]
    assert len(api.dataset_info(repo_id).siblings) == 1000


@pytest.mark.parametrize("xet", [True, False])
def test_awkward_names_download_by_snapshot_and_by_range(hub, api, repo_id, xet):
    hub.settings.xet, hub.settings.sha256_commit_ids = xet, True
    files = {"a b+c/100% #1?.parquet": b"0123456789", "é 语/x&y.txt": b"abcdefghij"}
    commit = hub.put_files(repo_id, files, revision="feature/x")

    folder = Path(api.snapshot_download(repo_id, revision="feature/x", **DATASET))

    assert (folder.name, len(commit)) == (commit, 64)
    for path, data in files.items():
        assert (folder / path).read_bytes() == data
        with HfFileSystem().open(f"datasets/{repo_id}@{commit}/{path}", cache_type="none") as file:
            file.seek(3)
            assert file.read(4) == data[3:7]


def test_refs_and_history(hub, api, repo_id):
    hub.settings.commits_page_size = 2
    dates = [datetime(2024, month, 1, tzinfo=timezone.utc) for month in (1, 2, 3)]
    first, *_ = [hub.put_files(repo_id, {"a.txt": str(date)}, date=date) for date in dates]
    converted = hub.put_files(repo_id, {"default/train/0000.parquet": b"x"}, revision="refs/convert/parquet")

    api.create_branch(repo_id, branch="old/one", revision=first, **DATASET)
    api.create_branch(repo_id, branch="gone", **DATASET)
    api.delete_branch(repo_id, branch="gone", **DATASET)
    api.create_tag(repo_id, tag="v1", revision="old/one", **DATASET)

    refs = api.list_repo_refs(repo_id, **DATASET)
    assert [branch.name for branch in refs.branches] == ["main", "old/one"]
    assert [ref.target_commit for ref in refs.tags + refs.converts] == [first, converted]
    assert [commit.created_at for commit in api.list_repo_commits(repo_id, **DATASET)] == [*dates[::-1], dates[0]]
    assert api.list_repo_files(repo_id, revision="refs/convert/parquet", **DATASET) == ["default/train/0000.parquet"]


def test_other_cases_and_former_names_redirect_with_the_body(hub, api, repo_id):
    hub.put_files("legacy", {"a.txt": "a"})
    hub.rename_repo("legacy", repo_id)

    for asked in (repo_id.upper(), "legacy"):
        assert api.dataset_info(asked).id == repo_id
        assert [each.path for each in api.get_paths_info(asked, ["a.txt", "missing"], **DATASET)] == ["a.txt"]


def test_private_gated_and_disabled_repos_raise_their_own_errors(hub, api, new_id):
    private, gated, disabled = new_id(), new_id(), new_id()
    hub.create_repo(private, private=True)
    hub.create_repo(gated, gated=True)
    hub.create_repo(disabled).disabled = True

    with pytest.raises(errors.HfHubHTTPError, match="401"):
        api.dataset_info(private, token=False)
    with pytest.raises(errors.RepositoryNotFoundError):
        api.dataset_info(private, token=hub.other_user_token)
    for token in (False, hub.other_user_token):
        with pytest.raises(errors.GatedRepoError):
            api.hf_hub_download(gated, ".gitattributes", token=token, **DATASET)
    with pytest.raises(errors.DisabledRepoError):
        api.dataset_info(disabled)
    with pytest.raises(errors.RevisionNotFoundError):
        api.dataset_info(private, revision="missing")
    with pytest.raises(errors.HfHubHTTPError, match="Invalid credentials"):
        api.dataset_info(gated, token="hf_wrong")
    api.auth_check(private, token=hub.read_token, **DATASET)
    with pytest.raises(errors.HfHubHTTPError, match="write token"):
        api.auth_check(private, token=hub.read_token, write=True, **DATASET)


def test_lfs_takes_a_file_in_more_than_nine_parts(hub, api, repo_id, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    hub.settings.lfs_part_bytes = 10_000
    hub.create_repo(repo_id)
    data = random.Random(0).randbytes(115_000)

    add(api, repo_id, {"a.parquet": data})
    add(api, repo_id, {"copy.parquet": data})

    assert hub.traffic.requests("lfs_part") == 12
    assert hub.read_file(repo_id, "copy.parquet") == data


def test_a_stale_parent_a_bad_card_and_an_ignored_file_change_nothing(hub, api, repo_id):
    stale = hub.put_files(repo_id, {".gitignore": "logs/\n*.tmp\n!kept.tmp\n"})
    add(api, repo_id, {"logs/a.txt": b"a", "deep/b.tmp": b"b", "kept.tmp": b"c"})

    with pytest.raises(errors.HfHubHTTPError, match="412"):
        add(api, repo_id, {"late.txt": b"a"}, parent_commit=stale)
    with pytest.raises(ValueError, match="config_name"):
        add(api, repo_id, {"README.md": b"---\nconfigs:\n- data_files: a\n---\n"})
    assert hub.list_files(repo_id) == [".gitattributes", ".gitignore", "kept.tmp"]


def test_a_pull_request_merges_as_one_commit_once_it_is_open(hub, api, repo_id):
    hub.create_repo(repo_id)
    request = api.create_pull_request(repo_id, "Two files", token=hub.other_user_token, **DATASET)
    for path in ("a.parquet", "b.txt"):
        add(api, repo_id, {path: b"data"}, revision=request.git_reference, token=hub.other_user_token)
    hub.put_files(repo_id, {"meanwhile.txt": "c"})

    with pytest.raises(errors.BadRequestError, match="draft"):
        api.merge_pull_request(repo_id, request.num, **DATASET)
    api.change_discussion_status(repo_id, request.num, "open", **DATASET)
    api.merge_pull_request(repo_id, request.num, **DATASET)

    assert hub.list_files(repo_id) == [".gitattributes", "a.parquet", "b.txt", "meanwhile.txt"]
    assert [commit.title for commit in hub.commits(repo_id)] == ["Two files (#1)", "Add files", "initial commit"]
    assert [each.status for each in api.get_repo_discussions(repo_id, **DATASET)] == ["merged"]


def test_a_conflicting_pull_request_does_not_merge(hub, api, repo_id):
    hub.create_repo(repo_id)
    number = add(api, repo_id, {"a.txt": b"theirs"}, create_pr=True).pr_num
    hub.put_files(repo_id, {"a.txt": "ours"})

    assert api.get_discussion_details(repo_id, number, **DATASET).conflicting_files == ["a.txt"]
    with pytest.raises(errors.HfHubHTTPError, match="conflicts"):
        api.merge_pull_request(repo_id, number, **DATASET)


def test_bucket_files_are_added_listed_by_string_prefix_read_and_deleted(hub, api, bucket_id, tmp_path):
    api.create_bucket(bucket_id, private=True)
    files = {"out/a.bin": b"0123456789", "out/deep/empty": b"", "out2/b.bin": b"b", "other": b"c"}

    api.batch_bucket_files(bucket_id, add=[(data, path) for path, data in files.items()])
    api.batch_bucket_files(bucket_id, delete=["other"])
    api.download_bucket_files(bucket_id, [("out/a.bin", tmp_path / "a")])

    assert (tmp_path / "a").read_bytes() == files["out/a.bin"]
    assert HfFileSystem().cat_file(f"buckets/{bucket_id}/out/a.bin", 2, 5) == b"234"
    assert [each.path for each in api.list_bucket_tree(bucket_id, "out")] == list(files)[:3]
    assert [each.path for each in api.list_bucket_tree(bucket_id, recursive=False)] == ["out", "out2"]
    assert api.bucket_info(bucket_id).total_files == 3
    api.delete_bucket(bucket_id)
    with pytest.raises(errors.BucketNotFoundError):
        api.bucket_info(bucket_id)


def test_a_bucket_batch_can_fail_in_part_under_a_200(hub, api, bucket_id):
    hub.create_bucket(bucket_id)
    hub.faults.partial_batch(1)

    with pytest.raises(errors.HfHubHTTPError, match="lost"):
        api.batch_bucket_files(bucket_id, add=[(b"a", "lost"), (b"b", "kept")])

    assert hub.traffic.select("bucket_batch")[0].status == 200
    assert hub.list_bucket_files(bucket_id) == ["kept"]
