"""The running Hub, and the calls that set it up and inspect it without HTTP."""

from __future__ import annotations

import socket
import ssl
import tempfile
import threading
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path

import localhub.routes  # noqa: F401
from localhub.access import OTHER_USER, OTHER_USER_TOKEN, READ_TOKEN, TOKEN, USER
from localhub.blobs import Blob
from localhub.bucket import Bucket
from localhub.content import Content, Disk, Piece
from localhub.dispatch import dispatch
from localhub.network.connection import Connection
from localhub.network.faults import Faults
from localhub.network.link import Link
from localhub.network.listener import Listener
from localhub.network.traffic import Traffic
from localhub.quotas import Quotas
from localhub.repo import LARGE_SUFFIXES, Commit, Repo, RepoFile, is_large
from localhub.routing import ORIGINS, route_names
from localhub.settings import Settings
from localhub.signing import Signer
from localhub.xet.store import XetStore
from localhub.xet.tokens import XetTokens

Source = bytes | str | Path | Blob

_GITATTRIBUTES = "".join(f"*{suffix} filter=lfs diff=lfs merge=lfs -text\n" for suffix in LARGE_SUFFIXES)


class LocalHub:
    """Serves from the moment it is made. The Hub, CDN, object store and CAS each have a port."""

    user = USER
    token = TOKEN
    read_token = READ_TOKEN
    other_user = OTHER_USER
    other_user_token = OTHER_USER_TOKEN

    def __init__(self, link: Link | None = None, certificate: Path | None = None, key: Path | None = None) -> None:
        """With a PEM `certificate` for 127.0.0.1 and its `key`, every origin speaks TLS."""
        self.lock = threading.RLock()
        # Both are keyed by id in lower case.
        self.repos: dict[str, Repo] = {}
        self.buckets: dict[str, Bucket] = {}
        self.former_names: dict[str, Repo] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="localhub-", ignore_cleanup_errors=True)
        self.disk = Disk(Path(self._folder.name))
        # LFS parts that wait for their upload to be completed: (ETag, bytes) by upload and number.
        self.lfs_parts: dict[str, dict[int, tuple[str, Piece]]] = {}
        # What the CDN has been asked to serve, by Xet hash.
        self.published: dict[str, Blob] = {}
        self.signer = Signer()
        self.xet = XetStore(self.disk, lambda: self.settings.postpone_checks)
        self.xet_tokens = XetTokens(self.signer)
        self.traffic = Traffic()
        self.faults = Faults(route_names())
        self.reset()
        self.link = link or Link()

        tls = None
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate, key)
        self._listeners = {origin: Listener(partial(self._serve, origin), tls) for origin in set(ORIGINS.values())}
        self.urls = {origin: listener.url for origin, listener in self._listeners.items()}
        self.endpoint = self.urls["hub"]

    def __enter__(self) -> LocalHub:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for listener in self._listeners.values():
            listener.close()
        self._folder.cleanup()

    def reset(self) -> None:
        """Forgets faults, traffic, spent quota, settings and the link. Repos and buckets stay."""
        self.settings = Settings()
        self.quotas = Quotas(self.settings)
        self.link = Link()
        self.faults.clear()
        self.traffic.clear()

    def expire_urls(self) -> None:
        """Every signed URL given out so far stops working."""
        self.signer.expire_all()

    def expire_xet_tokens(self) -> None:
        self.xet_tokens.expire_all()

    def open_connections(self) -> int:
        return sum(len(listener.peers) for listener in self._listeners.values())

    def hang_up(self) -> None:
        """Closes every open connection, idle ones too."""
        for listener in self._listeners.values():
            listener.hang_up()

    def create_repo(self, repo_id: str, *, private: bool = False, gated: bool = False) -> Repo:
        """A new repo holds `.gitattributes`, and is stored as `settings` say."""
        repo = Repo(
            id=repo_id,
            owner=_owner_of(repo_id),
            private=private,
            gated=gated,
            storage_version=self.settings.storage_version,
            hash_algorithm="sha256" if self.settings.sha256_commit_ids else "sha1",
        )
        files = {".gitattributes": RepoFile(self.blob_of(_GITATTRIBUTES), large=False)}
        repo.commit("refs/heads/main", files, "initial commit")
        self.repos[repo_id.lower()] = repo
        return repo

    def repo(self, repo_id: str) -> Repo:
        return self.repos[repo_id.lower()]

    def rename_repo(self, old_id: str, new_id: str) -> None:
        """The old id redirects from now on. It may be a bare name, such as `imdb`."""
        with self.lock:
            repo = self.former_names[old_id.lower()] = self.repos.pop(old_id.lower())
            repo.id = new_id
            self.repos[new_id.lower()] = repo

    def put_files(
        self,
        repo_id: str,
        files: Mapping[str, Source],
        *,
        delete: Iterable[str] = (),
        revision: str = "main",
        message: str = "Add files",
        date: datetime | None = None,
    ) -> str:
        """Makes one commit, free of all limits and checks, and returns its id.

        A missing repo is created public. A missing branch starts from main, but a missing
        `refs/convert/...` starts empty.
        """
        blobs = self._blobs_of(files)
        with self.lock:
            repo = self.repos.get(repo_id.lower()) or self.create_repo(repo_id)
            ref = revision if revision.startswith("refs/") else f"refs/heads/{revision}"
            if not ref.startswith("refs/convert/"):
                repo.refs.setdefault(ref, repo.at("main"))
            tree = dict(repo.refs[ref].files) if ref in repo.refs else {}
            for path in delete:
                del tree[path]
            for path, blob in blobs.items():
                large = blob.size > 0 and is_large(path, blob.size, bytes(blob.content.slice(0, 512)))
                tree[path] = RepoFile(blob, large)
                repo.hold(blob)
            commit = repo.commit(ref, tree, message, date=date)
            for earlier in commit.history():
                earlier.date = min(earlier.date, commit.date)
            return commit.id

    def put_folder(self, repo_id: str, folder: Path) -> str:
        paths = [path for path in folder.rglob("*") if path.is_file()]
        return self.put_files(repo_id, {path.relative_to(folder).as_posix(): path for path in paths})

    def create_tag(self, repo_id: str, tag: str, revision: str = "main") -> None:
        repo = self.repo(repo_id)
        repo.refs[f"refs/tags/{tag}"] = repo.at(revision)

    def head(self, repo_id: str, revision: str = "main") -> str:
        return self.repo(repo_id).at(revision).id

    def commits(self, repo_id: str, revision: str = "main") -> list[Commit]:
        """Newest first, down to the initial commit."""
        return list(self.repo(repo_id).at(revision).history())

    def list_files(self, repo_id: str, revision: str = "main") -> list[str]:
        return sorted(self.repo(repo_id).at(revision).files)

    def read_file(self, repo_id: str, path: str, revision: str = "main") -> bytes:
        return bytes(self.repo(repo_id).at(revision).files[path].blob.content)

    def create_bucket(self, bucket_id: str, *, private: bool = False) -> Bucket:
        bucket = Bucket(id=bucket_id, owner=_owner_of(bucket_id), private=private)
        self.buckets[bucket_id.lower()] = bucket
        return bucket

    def bucket(self, bucket_id: str) -> Bucket:
        return self.buckets[bucket_id.lower()]

    def put_bucket_files(self, bucket_id: str, files: Mapping[str, Source], *, delete: Iterable[str] = ()) -> None:
        """A missing bucket is created public."""
        blobs = self._blobs_of(files)
        with self.lock:
            bucket = self.buckets.get(bucket_id.lower()) or self.create_bucket(bucket_id)
            for path in delete:
                bucket.delete(path)
            for path, blob in blobs.items():
                bucket.put(path, blob)

    def list_bucket_files(self, bucket_id: str) -> list[str]:
        with self.lock:
            return sorted(self.bucket(bucket_id).files)

    def read_bucket_file(self, bucket_id: str, path: str) -> bytes:
        return bytes(self.bucket(bucket_id).files[path].blob.content)

    def blob_of(self, source: Source) -> Blob:
        if isinstance(source, Blob):
            return source
        return Blob.of(Content([self.disk.keep(source.encode() if isinstance(source, str) else source)]))

    def _blobs_of(self, files: Mapping[str, Source]) -> dict[str, Blob]:
        blobs = {source: self.blob_of(source) for source in set(files.values())}
        return {path: blobs[source] for path, source in files.items()}

    def _serve(self, origin: str, peer: socket.socket) -> None:
        self.traffic.connections += 1
        Connection(peer, origin, self.disk, lambda: self.link, partial(dispatch, self)).serve()


def _owner_of(id: str) -> str:
    return OTHER_USER if id.startswith(f"{OTHER_USER}/") else USER
