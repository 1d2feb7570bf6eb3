"""After rows are deleted and the history is purged, the repo stores none of their bytes."""

from spark_huggingface import history
from support.parquet import parquet_bytes
from support.reading import column, read
from support.writing import table_name


def test_a_takedown_leaves_the_other_rows_and_no_trace_of_the_removed_one(spark, hub, api, repo_id, noise):
    secret, dataset = noise(64), {"repo_type": "dataset"}
    rows = {"id": [1, 2], "blob": [noise(64), secret]}
    files = {"train-0.parquet": parquet_bytes(rows), "train-1.parquet": parquet_bytes({"id": [3], "blob": [b""]})}
    hub.create_tag(repo_id, "v1", hub.put_files(repo_id, files))
    hub.put_files(repo_id, {"default/train/0000.parquet": files["train-0.parquet"]}, revision="refs/convert/parquet")

    def holders():
        return [blob for blob in hub.repo(repo_id).by_xet_hash.values() if secret in bytes(blob.content)]

    spark.sql(f"DELETE FROM {table_name(spark, repo_id)} WHERE id = 2")
    assert holders()

    api.delete_tag(repo_id, tag="v1", **dataset)
    api.super_squash_history(repo_id, **dataset)
    stored = list(api.list_lfs_files(repo_id, **dataset))
    tree = api.list_repo_tree(repo_id, recursive=True, **dataset)
    kept = {file.lfs.sha256 if file.lfs else file.xet_hash for file in tree if hasattr(file, "lfs")}
    api.permanently_delete_lfs_files(repo_id, [file for file in stored if file.file_oid not in kept], **dataset)

    assert (holders(), hub.list_files(repo_id, "refs/convert/parquet")) == ([], [])
    assert (column(read(spark, repo_id)), history(repo_id).count()) == ([1, 3], 1)
