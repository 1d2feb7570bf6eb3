"""Files are copied by hash wherever the Hub can do that, and by their bytes wherever it cannot."""

import pytest

from support.parquet import parquet_bytes
from support.reading import column, read
from support.writing import data_files, save

FILE_BYTES = 150_000


@pytest.fixture
def files(noise):
    return {f"train-{id}.parquet": parquet_bytes({"id": [id], "blob": [noise(FILE_BYTES)]}) for id in range(2)}


def store(hub, name, kind, files):
    hub.settings.storage_version = 2 if kind == "v2" else 1
    (hub.put_bucket_files if kind == "bucket" else hub.put_files)(name, files)
    return f"buckets/{name}" if kind == "bucket" else name


def files_sent_to_copy(spark, hub, source, target, files, **options):
    save(read(spark, source, **options), target)
    sent = hub.traffic.uploaded() // FILE_BYTES
    name = target.removeprefix("buckets/")
    if name == target:
        stored = [hub.read_file(name, path) for path in data_files(hub, name)]
    else:
        stored = [hub.read_bucket_file(name, path) for path in hub.list_bucket_files(name) if path.endswith(".parquet")]
        assert column(read(spark, target)) == [0, 1]
    assert stored == list(files.values())
    return sent


@pytest.mark.parametrize(
    ("source_kind", "target_kind", "sent"),
    [("v1", "v2", 0), ("v2", "v2", 0), ("bucket", "v2", 0), ("bucket", "bucket", 0), ("v2", "v1", 2)],
)
def test_only_a_repo_that_needs_a_sha256_gets_the_bytes(spark, hub, new_id, files, source_kind, target_kind, sent):
    source, target = store(hub, new_id(), source_kind, files), store(hub, new_id(), target_kind, {})

    assert files_sent_to_copy(spark, hub, source, target, files) == sent


@pytest.mark.parametrize(
    ("target_kind", "trouble", "sent"),
    [
        ("v1", "one fails", 1),
        ("v1", "region", 2),
        ("v1", "no such call", 2),
        ("v1", "login", 2),
        ("bucket", "region", 2),
        ("bucket", "login", 2),
    ],
)
def test_what_the_hub_will_not_copy_is_uploaded(spark, hub, new_id, files, target_kind, trouble, sent):
    source, options = new_id(), {}
    if trouble == "login":
        source, options = source.replace(hub.user, hub.other_user), {"token": hub.other_user_token}
        hub.create_repo(source, private=True)
    store(hub, source, "v1", files)
    hub.repo(source).region = "eu" if trouble == "region" else "us"
    hub.settings.copies = trouble != "no such call"
    if trouble == "one fails":
        hub.faults.partial_duplicate()

    assert files_sent_to_copy(spark, hub, source, store(hub, new_id(), target_kind, {}), files, **options) == sent


def test_a_large_copy_to_another_region_is_made_by_tasks(spark, hub, new_id, noise):
    files = {f"train-{id}.parquet": parquet_bytes({"id": [id], "blob": [noise(9 << 20)]}) for id in range(2)}
    source = store(hub, new_id(), "v1", files)
    hub.repo(source).region = "eu"

    assert files_sent_to_copy(spark, hub, source, new_id(), files) >= (18 << 20) // FILE_BYTES
