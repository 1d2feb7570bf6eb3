"""A dataset repo: commits, the refs that name them, and pull requests."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from localhub.blobs import Blob
from localhub.network.messages import Refusal
from localhub.storage import Storage, now
from localhub.tree import Tree

LARGE_SUFFIXES = (".parquet", ".arrow", ".gz", ".zip", ".zst", ".bz2", ".xz", ".lz4", ".tar")
LARGE_SUFFIXES += (".png", ".jpg", ".jpeg", ".gif", ".webp", ".wav", ".mp3", ".flac", ".mp4")
LARGEST_TEXT_BYTES = 5_000_000
LARGEST_BINARY_BYTES = 100_000


def too_large_for_git(size: int, sample: bytes) -> bool:
    return size > (LARGEST_BINARY_BYTES if b"\0" in sample else LARGEST_TEXT_BYTES)


def is_large(path: str, size: int, sample: bytes) -> bool:
    """Whether a file belongs in LFS or Xet storage rather than in git."""
    return path.endswith(LARGE_SUFFIXES) or too_large_for_git(size, sample)


class RepoFile(NamedTuple):
    blob: Blob
    large: bool


@dataclass(eq=False)
class Commit:
    id: str
    parent: Commit | None = field(repr=False)
    files: dict[str, RepoFile] = field(repr=False)
    title: str
    description: str
    author: str
    date: datetime

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.files)

    def history(self) -> Iterator[Commit]:
        commit: Commit | None = self
        while commit:
            yield commit
            commit = commit.parent


@dataclass
class Discussion:
    number: int
    title: str
    description: str
    author: str
    # draft, open, closed or merged.
    status: str
    # Where a pull request started, and the branch it targets.
    base: Commit | None = None
    branch: str = "main"
    merge_commit: Commit | None = None
    created: datetime = field(default_factory=now)

    @property
    def ref(self) -> str:
        return f"refs/pr/{self.number}"


@dataclass(eq=False, kw_only=True)
class Repo(Storage):
    storage_version: int = 1
    hash_algorithm: str = "sha1"
    # Keyed by full name, such as refs/heads/main.
    refs: dict[str, Commit] = field(default_factory=dict, repr=False)
    commits: dict[str, Commit] = field(default_factory=dict, repr=False)
    discussions: list[Discussion] = field(default_factory=list)
    # What came from repos of version 1. A repo of version 2 takes only these by their SHA-256.
    shared_by_sha256: dict[str, Blob] = field(default_factory=dict, repr=False)
    # The path that each large file was first committed under, by Xet hash.
    first_paths: dict[str, str] = field(default_factory=dict, repr=False)

    def release(self, blob: Blob) -> None:
        super().release(blob)
        self.shared_by_sha256.pop(blob.sha256 or "", None)

    def ref_named(self, revision: str) -> str | None:
        names = (revision, f"refs/heads/{revision}", f"refs/tags/{revision}")
        return next((name for name in names if name in self.refs), None)

    def at(self, revision: str) -> Commit:
        if ref := self.ref_named(revision):
            return self.refs[ref]
        if revision in self.commits:
            return self.commits[revision]
        abbreviated = [commit for id, commit in self.commits.items() if id.startswith(revision)]
        if len(revision) >= 7 and len(abbreviated) == 1:
            return abbreviated[0]
        raise Refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")

    def writable_ref(self, revision: str) -> str:
        ref = self.ref_named(revision)
        if ref is None or ref.startswith("refs/tags/"):
            raise Refusal(404, f"Invalid rev id: {revision} is not a branch", "RevisionNotFound")
        return ref

    def commit(
        self,
        ref: str,
        files: dict[str, RepoFile],
        title: str,
        description: str = "",
        author: str | None = None,
        date: datetime | None = None,
    ) -> Commit:
        id = self.object_id(secrets.token_bytes(16))
        commit = Commit(id, self.refs.get(ref), files, title, description, author or self.owner, date or now())
        self.commits[id] = self.refs[ref] = commit
        for path, file in files.items():
            if file.large:
                self.first_paths.setdefault(file.blob.xet_hash, path)
        return commit

    def squash(self, ref: str, title: str, author: str) -> Commit:
        """Leaves the branch one commit. Other refs keep the old ones alive."""
        made = self.commit(ref, self.refs.pop(ref).files, title, author=author)
        self._forget_unreachable()
        return made

    def remove_from_history(self, xet_hashes: set[str]) -> None:
        """Takes these files out of every commit. Such a commit gets a new id, and so do all after it."""
        rewritten: dict[Commit | None, Commit | None] = {None: None}
        for old in list(self.commits.values()):
            files = {path: file for path, file in old.files.items() if file.blob.xet_hash not in xet_hashes}
            new = old
            if len(files) < len(old.files) or rewritten[old.parent] is not old.parent:
                new = replace(
                    old, id=self.object_id(secrets.token_bytes(16)), parent=rewritten[old.parent], files=files
                )
            rewritten[old] = self.commits[new.id] = new
        self.refs = {ref: rewritten[commit] or commit for ref, commit in self.refs.items()}
        self._forget_unreachable()

    def _forget_unreachable(self) -> None:
        reachable = {commit.id for head in self.refs.values() for commit in head.history()}
        self.commits = {id: commit for id, commit in self.commits.items() if id in reachable}

    def discuss(self, title: str, description: str, author: str, status: str, base: Commit | None) -> Discussion:
        discussion = Discussion(len(self.discussions) + 1, title, description, author, status, base)
        self.discussions.append(discussion)
        if base:
            self.refs[discussion.ref] = base
        return discussion

    def object_id(self, data: bytes) -> str:
        return hashlib.new(self.hash_algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()

    def git_bytes(self, file: RepoFile) -> bytes:
        """What git holds at the file's path: the file itself, or a pointer to it."""
        if not file.large:
            return bytes(file.blob.content)
        oid = f"sha256:{file.blob.sha256}" if self.storage_version == 1 else f"xet:{file.blob.xet_hash}"
        return f"version https://git-lfs.github.com/spec/v1\noid {oid}\nsize {file.blob.size}\n".encode()
