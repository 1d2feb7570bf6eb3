"""The local Hub refuses what the real Hub refuses and a naive mock would let through."""

import gzip
import hashlib
from urllib.parse import unquote

import pytest

from support.http import send, send_lines

DATA = bytes(range(100))
LFS = dict.fromkeys(("Accept", "Content-Type"), "application/vnd.git-lfs+json")


@pytest.fixture
def resolve(hub, repo_id):
    hub.put_files(repo_id, {"a b.parquet": DATA, "a.txt": "0123456789"})
    return lambda path="a%20b.parquet", **headers: send(
        "GET", f"{hub.endpoint}/datasets/{repo_id}/resolve/main/{path}", headers=headers
    )


@pytest.fixture
def commit(hub, repo_id):
    def send_commit(*operations):
        lines = [{"key": key, "value": value} for key, value in (("header", {"summary": "Change"}), *operations)]
        return send_lines(f"{hub.endpoint}/api/datasets/{repo_id}/commit/main", lines, hub.token)

    return send_commit


@pytest.fixture
def lfs_plan(hub, repo_id):
    def ask(data):
        body = {"operation": "upload", "objects": [{"oid": hashlib.sha256(data).hexdigest(), "size": len(data)}]}
        url = f"{hub.endpoint}/datasets/{repo_id}.git/info/lfs/objects/batch"
        return send("POST", url, token=hub.token, headers=LFS, json=body).json()["objects"][0]

    return ask


def text_file(path):
    return "file", {"path": path, "content": "YQ==", "encoding": "base64"}


def test_a_url_resolved_with_a_range_serves_no_other(resolve):
    bound, bare = resolve(Range="bytes=0-9").headers["Location"], resolve().headers["Location"]

    assert send("GET", bound, headers={"Range": "bytes=0-9"}).body == DATA[:10]
    assert send("GET", bound, headers={"Range": "bytes=10-19"}).body == b"Auth failed: invalid range"
    assert send("GET", bare, headers={"Range": "bytes=10-19"}).body == DATA[10:20]
    assert send("GET", bare, headers={"Range": "bytes=100-"}).headers["Content-Range"] == "bytes */100"


def test_the_cdn_refuses_tokens_reencoded_urls_and_expired_ones(hub, resolve):
    redirect = resolve()
    url = redirect.headers["Location"]

    assert (redirect.status, redirect.headers["X-Linked-Size"]) == (302, "100")
    assert "X-Linked-Size" not in send("GET", url).headers
    assert send("GET", url, token=hub.token).status == 400
    assert send("GET", unquote(url).replace(" ", "+")).status == 403
    hub.expire_urls()
    assert send("GET", url).status == 403
    assert send("GET", resolve().headers["Location"]).status == 200
    hub.settings.url_lifetime_seconds = -1
    assert send("GET", resolve().headers["Location"]).status == 403


def test_git_blobs_come_by_relative_redirect_and_gzip_can_override_a_range(hub, resolve):
    location = resolve("a.txt").headers["Location"]
    ranged = {"Range": "bytes=2-3", "Accept-Encoding": "gzip"}

    assert location.startswith("/api/resolve-cache/")
    assert send("GET", hub.endpoint + location, headers=ranged).body == b"23"
    hub.settings.gzip_overrides_range = True
    reply = send("GET", hub.endpoint + location, headers=ranged)
    assert (reply.status, reply.headers["Content-Length"], gzip.decompress(reply.body)) == (200, None, b"0123456789")


def test_paths_and_revisions_are_encoded_exactly_once(hub, repo_id, resolve):
    hub.put_files(repo_id, {}, revision="a/b")
    tree = f"{hub.endpoint}/api/datasets/{repo_id}/tree"

    assert resolve("a+b.parquet").headers["X-Error-Code"] == "EntryNotFound"
    assert [send("GET", f"{tree}/{revision}").status for revision in ("a%2Fb", "a/b", "a%252Fb")] == [200, 404, 404]


def test_a_spent_quota_gives_429_and_leaves_the_other_class_alone(hub, repo_id, resolve):
    hub.settings.resolve_quota = 2

    replies = [resolve() for _ in range(3)]

    assert [reply.status for reply in replies] == [302, 302, 429]
    assert replies[0].headers["RateLimit"] == '"resolvers";r=1;t=300'
    assert ";r=0;" in replies[2].headers["RateLimit"]
    assert send("GET", f"{hub.endpoint}/api/datasets/{repo_id}").status == 200


def test_the_commit_limit_shows_only_in_the_message(hub, repo_id, commit):
    hub.create_repo(repo_id)
    hub.settings.commit_quota = 1

    first, second = commit(text_file("a")), commit(text_file("b"))

    assert (first.status, second.status) == (200, 429)
    assert "(1 per hour). You can retry this action in about 1 hour" in second.json()["error"]
    assert ";r=998;" in second.headers["RateLimit"]


@pytest.mark.parametrize(
    ("operations", "status"),
    [
        ([text_file(f"{index}/a") for index in range(4)], 413),
        ([text_file("data/c"), text_file("data/d")], 400),
        ([text_file("data")], 400),
        ([text_file("../a")], 422),
        ([("deletedFile", {"path": "gone"})], 404),
        ([("deletedFile", {"path": "data"})], 404),
        ([("deletedFolder", {"path": "data/a"})], 404),
        ([("lfsFile", {"path": "a", "algo": "sha256", "oid": "0" * 64, "size": 1})], 400),
        ([("file", {"path": "README.md", "content": "---\na: [\n---\n"})], 400),
    ],
)
def test_a_bad_commit_changes_nothing(hub, repo_id, commit, operations, status):
    head = hub.put_files(repo_id, {"data/a": "a", "data/b": "b"})
    hub.settings.max_files_per_commit = hub.settings.max_files_per_folder = 3

    assert commit(text_file("fine"), *operations).status == status
    assert hub.head(repo_id) == head


def test_the_object_store_wants_a_length_the_right_bytes_and_no_token(hub, repo_id, lfs_plan):
    hub.create_repo(repo_id)
    url = lfs_plan(DATA)["actions"]["upload"]["href"]

    assert send("PUT", url, body=iter([DATA])).status == 501
    assert send("PUT", url, body=DATA[::-1]).status == 400
    assert send("PUT", url, body=DATA, token=hub.token).status == 400
    assert send("PUT", url, body=DATA).status == 200
    assert "actions" not in lfs_plan(DATA)


def test_a_version_2_repo_refuses_lfs_under_a_200_and_lists_no_lfs_entry(hub, repo_id, lfs_plan):
    hub.settings.storage_version = 2
    hub.put_files(repo_id, {"data/a.parquet": DATA})

    [entry] = send("GET", f"{hub.endpoint}/api/datasets/{repo_id}/tree/main/data").json()

    assert "xetHash" in entry and "lfs" not in entry
    assert lfs_plan(DATA)["error"]["code"] == 422


def test_a_bucket_refuses_deletes_before_adds_and_files_never_uploaded(hub, bucket_id):
    hub.put_bucket_files(bucket_id, {"old": "a"})
    url = f"{hub.endpoint}/api/buckets/{bucket_id}/batch"
    add, delete = {"type": "addFile", "path": "new", "xetHash": "1" * 64}, {"type": "deleteFile", "path": "old"}

    assert send_lines(url, [delete, add], hub.token).status == 400
    assert send_lines(url, [add], hub.token).status == 422
    assert hub.list_bucket_files(bucket_id) == ["old"]
