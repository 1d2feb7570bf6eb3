"""A repo's history is a table, and any state in it can be brought back."""

from datetime import datetime, timezone

import pytest

from spark_huggingface import compact, history, restore
from support.connect import connect_session
from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.writing import data_files, ids, numbers, save, table_name, uploads


def contents(hub, repo_id, revision="main"):
    return {path: hub.read_file(repo_id, path, revision) for path in hub.list_files(repo_id, revision)}


def shard(name, *values):
    return {f"data/train-{name}.parquet": parquet_bytes({"id": list(values)})}


def test_the_history_is_newest_first_across_pages(spark, hub, repo_id):
    hub.settings.commits_page_size = 2
    date = datetime(2024, 5, 6, 7, 8, 9, tzinfo=timezone.utc)
    first = hub.put_files(repo_id, {"a.txt": "1"}, message="First é", date=date)
    for index in range(3):
        hub.put_files(repo_id, {"a.txt": f"later {index}"})

    rows = history(repo_id).selectExpr("commit", "string(time)", "author", "title", "message").collect()

    assert [row.commit for row in rows] == [commit.id for commit in hub.commits(repo_id)]
    assert tuple(rows[3]) == (first, "2024-05-06 07:08:09", hub.user, "First é", "")
    assert column(history(repo_id, revision=first, limit=1), "commit") == [first]


@pytest.mark.parametrize("version", [1, 2])
def test_a_restore_is_one_commit_that_brings_back_every_byte_and_moves_no_data(spark, hub, repo_id, version):
    hub.settings.storage_version = version
    in_git = {"README.md": b"\xef\xbb\xbfcaf\xe9\r\n", "blob.bin": bytes(range(256)), "empty": b"", "notes": b"a file"}
    old = hub.put_files(repo_id, shard(0, 1, 2) | shard(1, 3) | shard(2, 4) | in_git)
    hub.create_tag(repo_id, "v1")
    later = shard(0, 9) | shard(3, 8) | {"README.md": "new", "notes/inside.txt": "a folder"}
    hub.put_files(repo_id, later, delete=[*shard(1), "blob.bin", "empty", "notes"])

    restore(repo_id, "v1")
    restore(repo_id, old[:10])

    assert contents(hub, repo_id) == contents(hub, repo_id, old)
    assert (len(hub.commits(repo_id)), uploads(hub), hub.traffic.requests("cdn")) == (4, 0, 0)


def test_a_write_that_a_restore_undid_can_run_again_and_one_that_it_kept_cannot(spark, hub, repo_id):
    save(numbers(spark, 0, 2), repo_id, "append", write_id="kept")
    old = hub.head(repo_id)
    save(numbers(spark, 2, 4), repo_id, "append", write_id="undone")

    restore(repo_id, old)
    save(numbers(spark, 0, 2), repo_id, "append", write_id="kept")
    save(numbers(spark, 2, 4), repo_id, "append", write_id="undone")

    assert ids(repo_id) == [0, 1, 2, 3]


@pytest.mark.parametrize("trouble", ["rival", "lost answer", "many files"])
def test_a_restore_lands_whole_and_once(spark, hub, repo_id, trouble):
    old = hub.put_files(repo_id, shard(0, 1) | shard(1, 2) | shard(2, 3))
    hub.put_files(repo_id, shard(3, 4), delete=shard(0) | shard(1))
    options = {"max_operations_per_commit": 2} if trouble == "many files" else {}
    if trouble == "rival":
        hub.faults.before("commit", lambda _: hub.put_files(repo_id, shard(4, 5), delete=shard(2)))
    elif trouble == "lost answer":
        hub.faults.drop("commit", applied=True)

    restore(repo_id, old, **options)

    assert column(read(spark, repo_id)) == [1, 2, 3]
    assert len(hub.commits(repo_id)) == (5 if trouble == "rival" else 4)


def test_a_restore_changes_the_branch_that_it_is_told_to(spark, hub, repo_id):
    hub.put_files(repo_id, shard(0, 1))
    main = hub.head(repo_id)
    hub.put_files(repo_id, shard(0, 2), revision="dev")

    restore(f"{repo_id}@dev", "main")

    assert (hub.head(repo_id), contents(hub, repo_id, "dev")) == (main, contents(hub, repo_id))


def test_what_cannot_be_restored_is_refused_with_its_cause(spark, hub, api, repo_id):
    old = hub.put_files(repo_id, shard(0, 1))
    head = hub.put_files(repo_id, shard(1, 2), delete=shard(0))
    hub.put_bucket_files(repo_id, shard(0, 1))
    purged = [file for file in api.list_lfs_files(repo_id, repo_type="dataset") if file.filename in shard(0)]
    api.permanently_delete_lfs_files(repo_id, purged, rewrite_history=False, repo_type="dataset")

    assert "permanently deleted" in failure(lambda: restore(repo_id, old))
    assert "HF_REVISION_NOT_FOUND" in failure(lambda: restore(repo_id, "nowhere"))
    assert "HF_REVISION_NOT_FOUND" in failure(lambda: restore(repo_id, old, branch="nowhere"))
    assert "revision is missing" in failure(lambda: restore(repo_id, " "))
    assert "takes no config, split or folder" in failure(lambda: restore(repo_id, old, split="train"))
    assert "takes no config, split or folder" in failure(lambda: history(f"{repo_id}/data"))
    assert "has no history" in failure(lambda: restore(f"buckets/{repo_id}", "main"))
    assert "has no history" in failure(lambda: history(f"buckets/{repo_id}"))
    assert hub.head(repo_id) == head


@pytest.mark.parametrize("purged", [1, 2])
def test_a_revision_that_a_purge_took_files_from_is_refused(spark, hub, api, repo_id, purged):
    save(numbers(spark, 0, 4, tasks=2), repo_id)
    hub.create_tag(repo_id, "v1")
    files = list(api.list_lfs_files(repo_id, repo_type="dataset"))
    save(numbers(spark, 10, 11), repo_id, "overwrite")
    api.permanently_delete_lfs_files(repo_id, files[:purged], repo_type="dataset")
    head = hub.head(repo_id)

    refusal = failure(lambda: restore(repo_id, "v1"))

    assert f"counts 4 rows in split 'train' of config 'default', but its files hold {4 - 2 * purged}" in refusal
    assert hub.head(repo_id) == head
    restore(repo_id, "v1", allow_missing_rows=True)
    assert contents(hub, repo_id) == contents(hub, repo_id, "v1")


def test_a_spark_connect_session_and_scala_have_them_too(spark, hub, repo_id, logged_out):
    hub.create_repo(repo_id, private=True)
    old = hub.put_files(repo_id, shard(0, 1) | shard(1, 2))

    with connect_session(spark) as session:
        compact(repo_id, session, token=hub.token)
        assert len(data_files(hub, repo_id)) == 1
        commits = history(repo_id, session, token=hub.token)
        restore(repo_id, old, session, token=hub.token)
        assert column(commits, "commit") == [commit.id for commit in hub.commits(repo_id)[1:]]

    scala = spark._jvm.io.github.sparkhf.HuggingFace
    options = spark._jvm.PythonUtils.toScalaMap({"token": hub.token})
    scala.compact(spark._jsparkSession, repo_id, options)
    scala.restore(spark._jsparkSession, repo_id, old, options)
    assert scala.history(spark._jsparkSession, repo_id, options).count() == 6
    assert contents(hub, repo_id) == contents(hub, repo_id, old)


@pytest.mark.core
def test_spark_4_has_them_as_procedures(spark, hub, repo_id):
    if spark.version < "4":
        pytest.skip("Spark 3 has no procedures")
    table_name(spark, repo_id)
    old = hub.put_files(repo_id, shard(0, 1) | shard(1, 2))

    spark.sql(f"CALL hf.system.compact('{repo_id}', split => 'train')").collect()
    assert len([path for path in hub.list_files(repo_id) if path.startswith("data/")]) == 1
    spark.sql(f"CALL hf.restore('{repo_id}', '{old}')").collect()

    assert contents(hub, repo_id) == contents(hub, repo_id, old)
    commits = [commit.id for commit in hub.commits(repo_id)]
    assert column(spark.sql(f"CALL hf.system.history('{repo_id}')"), "commit") == commits
    assert column(spark.sql(f"CALL hf.history(path => '{repo_id}', limit => 2)"), "commit") == commits[:2]
    with pytest.raises(Exception, match="vacuum"):
        spark.sql("CALL hf.system.vacuum()")
