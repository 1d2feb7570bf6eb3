"""Checks the connector against a real Hub: `python -m spark_huggingface.live_check`.

It writes to two private scratch repos and a bucket, compares them with what the official clients see, and deletes
them. Along the way it answers what the Hub's documentation leaves open.
It needs a token that may write, PySpark and `datasets`, and uploads about 25 MB.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import spark_huggingface

_MANY_FILES = 1010  # More than one page of a listing, and than one commit, holds.
_LONGEST_LAG_SECONDS = 30  # What the connector allows a bucket's listing.
_CARD_WITH_FEATURES = """---
configs:
- config_name: default
  data_files: data/train-*
  features:
  - {name: id, dtype: int32}
  - {name: text, dtype: string}
---
"""

# A check may return what it measured.
Check = Callable[[], "str | None"]


class NotApplicable(Exception):
    """This Hub does not offer what a check needs."""


class Checks:
    """Each check builds on the state that those before it left."""

    def __init__(self, spark: Any, api: Any, name: str) -> None:
        self.spark, self.api, self.repo, self.bucket = spark, api, name, f"buckets/{name}"
        self.second_repo = f"{name}-copy"

    def in_order(self) -> list[tuple[str, Check]]:
        return [
            ("A write creates a private repo that `datasets` loads", self.create_repo),
            ("Filtered and counted reads", self.read_ranges),
            ("A read without a token is refused", self.refuse_anonymous),
            ("An append lands once, and the old commit stays readable", self.append_once),
            ("Writes to a new branch and to a pull request", self.branch_and_pull_request),
            ("An overwrite of a split that the official client pushed", self.overwrite_official),
            ("Small files kept in Git", self.read_git_file),
            ("LFS uploads, whole and in parts", self.upload_by_lfs),
            ("A write of many files, and their paged listing", self.many_files),
            ("The history keeps the description by which a write finds its commit", self.find_own_commit),
            ("The Hub refuses a bad card before the job", self.refuse_bad_card),
            ("A card may list `empty_splits`", self.empty_split),
            ("A card may give `features` under `configs`", self.features_of_config),
            ("Split names outside ASCII", self.wide_split_name),
            ("A write creates a private bucket that the official client downloads", self.create_bucket),
            ("Bucket appends and overwrites", self.change_bucket),
            ("A bucket's listing catches up in time", self.listing_lag),
            ("Copies by hash, within a repo and to another", self.copy_to_repos),
            ("Copies by hash, to a bucket and within it", self.copy_to_bucket),
            ("The connector copies by hash, from a repo and from a bucket", self.copy_with_connector),
            ("History, compaction and a restore", self.maintain),
            ("A squash and a purge leave nothing to restore", self.purge),
        ]

    def create_repo(self) -> None:
        self._write(self._rows(0, 1000), self.repo)
        _expect("private", self.api.dataset_info(self.repo).private, True)
        _expect("rows", self._official_ids(), list(range(1000)))

    def read_ranges(self) -> None:
        rows = self._read(self.repo)
        _expect("count", rows.count(), 1000)
        _expect("match", [row.text for row in rows.filter("id = 777").collect()], ["row 777"])

    def refuse_anonymous(self) -> None:
        try:
            self._read(self.repo, token="false").collect()
        except Exception as error:
            _expect("the error mentions a token", "token" in str(error).lower(), True)
        else:
            raise AssertionError("the private repo was read")

    def append_once(self) -> None:
        before = self.api.dataset_info(self.repo).sha
        for _ in range(2):
            self._write(self._rows(1000, 1100), self.repo, "append", write_id="live-check")
        _expect("rows", self._official_ids(), list(range(1100)))
        _expect("old rows", self._ids(self.repo, revision=before), list(range(1000)))

    def branch_and_pull_request(self) -> None:
        before = self.api.dataset_info(self.repo).sha
        self._write(self._rows(0, 5), self.repo, "overwrite", revision="check")
        self._write(self._rows(0, 7), self.repo, "overwrite", create_pr="true")
        number = max(each.num for each in self.api.get_repo_discussions(self.repo, repo_type="dataset"))
        _expect("branch", self._ids(self.repo, revision="check"), list(range(5)))
        _expect("pull request", self._ids(self.repo, revision=f"refs/pr/{number}"), list(range(7)))
        _expect("main", self.api.dataset_info(self.repo).sha, before)

    def overwrite_official(self) -> None:
        import datasets

        ids = list(range(50))
        datasets.Dataset.from_dict({"id": ids, "text": ["official"] * 50}).push_to_hub(self.repo, "official")
        _expect("rows", self._ids(self.repo, config="official"), ids)
        self._write(self._rows(0, 20), self.repo, "overwrite", config="official")
        _expect("new rows", self._official_ids("official"), ids[:20])

    def read_git_file(self) -> None:
        path = "small/a b+é.csv"
        self.api.upload_file(path_or_fileobj=b"id\n1\n2\n", path_in_repo=path, repo_id=self.repo, repo_type="dataset")
        _expect("rows", self._ids(self.repo, data_files=path), [1, 2])

    def upload_by_lfs(self) -> None:
        stored = self.api.list_repo_tree(self.repo, recursive=True, repo_type="dataset")
        if not any(getattr(file, "lfs", None) for file in stored):
            raise NotApplicable("this repo takes only Xet uploads")
        # The first task's file is tiny, and the second's, about 20 MB, is past the size at which uploads are cut up.
        text = "array_join(transform(sequence(1, 320), i -> sha2(concat(id, ' ', i), 256)), '')"
        rows = self.spark.range(0, 2000, 1, 2).selectExpr("id", f"if(id < 1000, '', {text}) AS text")
        with mock.patch.dict(os.environ, HF_HUB_DISABLE_XET="1"):
            self._write(rows, self.repo, config="lfs", compression="none")
        _expect("rows", self._official_ids("lfs"), list(range(2000)))

    def many_files(self) -> None:
        before = len(self._history())
        self._write(self._rows(0, _MANY_FILES, files=_MANY_FILES), self.repo, config="many")
        _expect("new commits", len(self._history()) - before, 1)
        states = [each.status for each in self.api.get_repo_discussions(self.repo, repo_type="dataset")]
        _expect("merged pull requests", states.count("merged"), 1)
        _expect("rows", self._ids(self.repo, config="many"), list(range(_MANY_FILES)))

    def find_own_commit(self) -> None:
        self._write(self._rows(0, 3), self.repo, config="described")
        _expect("the description has the write's id", "Spark-Write:" in self._history()[0].message, True)

    def refuse_bad_card(self) -> None:
        try:
            self._write(self._rows(0, 3), self.repo, config="refused", card='{"license": "no such license"}')
        except Exception as error:
            _expect("the error is about the card", "HF_BAD_CARD" in str(error), True)
        else:
            raise AssertionError("an unknown license was taken")

    def empty_split(self) -> None:
        self._write(self._rows(0, 3), self.repo, config="sparse")
        self._write(self._rows(0, 0), self.repo, config="sparse", split="test")
        _expect("the empty split", self._ids(self.repo, config="sparse", split="test"), [])
        _expect("rows", self._official_ids("sparse"), [0, 1, 2])

    def features_of_config(self) -> None:
        where = {"repo_id": self.repo, "repo_type": "dataset", "revision": "features"}
        self.api.create_branch(self.repo, branch="features", repo_type="dataset")
        self.api.upload_file(path_or_fileobj=_CARD_WITH_FEATURES.encode(), path_in_repo="README.md", **where)
        _expect("type", self._read(self.repo, revision="features").dtypes[0], ("id", "int"))

    def wide_split_name(self) -> None:
        self._write(self._rows(0, 3), self.repo, config="wide", split="训练")
        _expect("rows", self._ids(self.repo, config="wide", split="训练"), [0, 1, 2])
        _expect("official rows", self._official_ids("wide", "训练"), [0, 1, 2])

    def create_bucket(self) -> None:
        import pyarrow.parquet

        self._write(self._rows(0, 100), f"{self.bucket}/out")
        _expect("private", self.api.bucket_info(self.repo).private, True)
        paths = [each.path for each in self.api.list_bucket_tree(self.repo, recursive=True)]
        with tempfile.TemporaryDirectory() as folder:
            copies = [(path, Path(folder, Path(path).name)) for path in paths if path.endswith(".parquet")]
            self.api.download_bucket_files(self.repo, copies)
            _expect("rows", sorted(pyarrow.parquet.read_table(folder)["id"].to_pylist()), list(range(100)))

    def change_bucket(self) -> None:
        self._write(self._rows(100, 150), f"{self.bucket}/out", "append")
        _expect("rows", sorted(self._ids(f"{self.bucket}/out")), list(range(150)))
        self._write(self._rows(0, 10, files=1), f"{self.bucket}/out", "overwrite")
        _expect("new rows", self._ids(f"{self.bucket}/out"), list(range(10)))

    def listing_lag(self) -> str:
        def is_listed() -> bool:
            return any(each.path == "lag.txt" for each in self.api.list_bucket_tree(self.repo, recursive=True))

        def is_found() -> bool:
            return bool(list(self.api.get_bucket_paths_info(self.repo, ["lag.txt"])))

        self.api.batch_bucket_files(self.repo, add=[(b"new", "lag.txt")])
        added = time.monotonic()
        found, listed = (_seconds_until(condition, added) for condition in (is_found, is_listed))
        self.api.batch_bucket_files(self.repo, delete=["lag.txt"])
        gone = _seconds_until(lambda: not is_listed(), time.monotonic())
        return f"found by its path after {found:.1f} s, listed after {listed:.1f} s, unlisted after {gone:.1f} s"

    def copy_to_repos(self) -> None:
        from huggingface_hub import CommitOperationCopy

        path = self._first_file().path
        wanted = self._ids(f"{self.repo}/{path}")
        self.api.create_repo(self.second_repo, repo_type="dataset", private=True)
        copies = {
            self.repo: CommitOperationCopy(path, "copy.parquet"),
            self.second_repo: CommitOperationCopy(path, "copy.parquet", src_repo_id=self.repo, src_repo_type="dataset"),
        }
        for repo, copy in copies.items():
            self.api.create_commit(repo, [copy], commit_message="Copy a file", repo_type="dataset")
            _expect(f"rows in {repo}", self._ids(f"{repo}/copy.parquet"), wanted)

    def copy_to_bucket(self) -> None:
        file = self._first_file()
        wanted = self._ids(f"{self.repo}/{file.path}")
        for source in ("dataset", "bucket"):
            self.api.batch_bucket_files(self.repo, copy=[(source, self.repo, file.xet_hash, f"{source}.parquet")])
            _expect(f"rows from a {source}", self._ids(f"{self.bucket}/{source}.parquet"), wanted)

    def copy_with_connector(self) -> str:
        """Each write reports the bytes that it uploaded, which are none if the Hub took the hashes."""
        text = "array_join(transform(sequence(1, 20), i -> sha2(concat(id, ' ', i), 256)), '')"
        self._write(self.spark.range(0, 500, 1, 1).selectExpr("id", f"{text} AS text"), self.repo, config="copied")
        self._write(self._read(self.repo, config="copied"), self.second_repo, config="from_repo")
        self._write(self._read(self.repo, config="copied"), f"{self.bucket}/copied")
        self._write(self._read(f"{self.bucket}/copied"), self.second_repo, config="from_bucket")
        for config in ("from_repo", "from_bucket"):
            _expect(f"rows {config}", self._ids(self.second_repo, config=config), list(range(500)))
        expand = ["storageVersion"]
        return (
            f"new repos have storage version {self.api.dataset_info(self.second_repo, expand=expand).storage_version}"
        )

    def maintain(self) -> None:
        self._write(self._rows(0, 10, files=3), self.second_repo, config="small")
        before = spark_huggingface.history(self.second_repo, self.spark).collect()[0]
        _expect("the commit has an author", bool(before.author), True)
        files = self.api.list_repo_files(self.second_repo, repo_type="dataset")
        spark_huggingface.compact(self.second_repo, self.spark, config="small")
        _expect("compacted rows", self._ids(self.second_repo, config="small"), list(range(10)))
        spark_huggingface.restore(self.second_repo, before.commit, self.spark)
        _expect("restored files", self.api.list_repo_files(self.second_repo, repo_type="dataset"), files)
        _expect("restored rows", self._ids(self.second_repo, config="small"), list(range(10)))

    def purge(self) -> None:
        """A restore relies on the Hub to refuse a commit that names a purged file."""
        repo, dataset = self.second_repo, {"repo_type": "dataset"}
        self.api.create_tag(repo, tag="old", **dataset)
        self._write(self._rows(20, 30, files=1), repo, "overwrite", config="small")
        self.api.super_squash_history(repo, **dataset)
        _expect("commits", spark_huggingface.history(repo, self.spark).count(), 1)
        tree = self.api.list_repo_tree(repo, recursive=True, **dataset)
        kept = {file.lfs.sha256 if file.lfs else file.xet_hash for file in tree if hasattr(file, "lfs")}
        old = [file for file in self.api.list_lfs_files(repo, **dataset) if file.file_oid not in kept]
        self.api.permanently_delete_lfs_files(repo, old, rewrite_history=False, **dataset)
        _expect("rows", self._ids(repo, config="small", cache="false"), list(range(20, 30)))
        try:
            spark_huggingface.restore(repo, "old", self.spark)
        except Exception as error:
            _expect("the error is about purged files", "permanently deleted" in str(error), True)
        else:
            raise AssertionError("purged files were restored")

    def delete_repos(self) -> None:
        for repo in (self.repo, self.second_repo):
            self.api.delete_repo(repo, repo_type="dataset", missing_ok=True)

    def _first_file(self) -> Any:
        return next(iter(self.api.list_repo_tree(self.repo, "data", repo_type="dataset")))

    def _history(self) -> Any:
        return self.api.list_repo_commits(self.repo, repo_type="dataset")

    def _rows(self, start: int, end: int, files: int = 2) -> Any:
        return self.spark.range(start, end, 1, files).selectExpr("id", "concat('row ', id) AS text")

    def _write(self, rows: Any, path: str, mode: str = "error", **options: str) -> None:
        rows.write.format("huggingface").mode(mode).options(**options).save(path)

    def _read(self, path: str, **options: str) -> Any:
        return self.spark.read.format("huggingface").options(**options).load(path)

    def _ids(self, path: str, **options: str) -> list[int]:
        return [row.id for row in self._read(path, **options).select("id").collect()]

    def _official_ids(self, config: str | None = None, split: str = "train") -> list[int]:
        import datasets
        from huggingface_hub import HfFileSystem

        HfFileSystem.clear_instance_cache()
        with tempfile.TemporaryDirectory() as cache:
            return list(datasets.load_dataset(self.repo, config, split=split, cache_dir=cache)["id"])


def _expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise AssertionError(f"{what}: expected {str(wanted)[:200]}, found {str(found)[:200]}")


def _seconds_until(condition: Callable[[], bool], start: float) -> float:
    while not condition():
        if time.monotonic() - start > _LONGEST_LAG_SECONDS:
            raise AssertionError(f"a change did not show within {_LONGEST_LAG_SECONDS} s")
        time.sleep(0.2)
    return time.monotonic() - start


def _report(title: str, check: Check) -> bool:
    start = time.monotonic()
    try:
        outcome, reason = "ok", check() or ""
    except NotApplicable as why:
        outcome, reason = "skipped", str(why)
    except Exception as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("\t")]
        outcome, reason = "FAILED", " ".join(lines[:3]) or type(error).__name__
    print(f"{outcome:8}{title} ({time.monotonic() - start:.1f} s)" + (reason and f"\n{'':8}{reason}"), flush=True)
    return outcome != "FAILED"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m spark_huggingface.live_check", description=__doc__)
    parser.add_argument("--namespace", help="the user or organization to write under (default: the token's user)")
    namespace = parser.parse_args(arguments).namespace
    if not all(map(importlib.util.find_spec, ("pyspark", "datasets"))):
        sys.exit("The live check needs PySpark and `datasets`: install spark-huggingface[pyspark,datasets].")

    from huggingface_hub import HfApi
    from pyspark.sql import SparkSession

    api = HfApi()
    try:
        user = api.whoami()["name"]
    except Exception as error:
        sys.exit(f"Could not log in to {api.endpoint}. Set HF_TOKEN to a token that may write. {error}")
    # Nothing else has this random name, so deleting it removes only what this run made.
    name = f"{namespace or user}/spark-huggingface-check-{uuid.uuid4().hex}"
    spark = SparkSession.builder.getOrCreate()
    spark_huggingface.register(spark)
    print(f"spark-huggingface {spark_huggingface.__version__} on Spark {spark.version}, with {name} at {api.endpoint}")
    checks = Checks(spark, api, name)
    try:
        passed = [_report(title, check) for title, check in checks.in_order()]
    finally:
        deleted = [
            _report("Deleting the scratch repos", checks.delete_repos),
            _report("Deleting the scratch bucket", lambda: api.delete_bucket(name, missing_ok=True)),
        ]
    return 0 if all(passed + deleted) else 1


if __name__ == "__main__":
    sys.exit(main())
