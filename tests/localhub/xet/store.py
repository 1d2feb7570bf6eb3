"""The content-addressed store. It believes nothing that an upload claims."""

import hashlib
import secrets
from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise

from localhub.blobs import Blob
from localhub.content import Content, Disk, Piece
from localhub.xet import hashes, shards
from localhub.xet.shards import FileEntry, Term, XorbEntry
from localhub.xet.xorbs import Chunk, InvalidUpload, Xorb

DEDUP_MODULUS = 1024
# So many chunks of any size fit in one xorb.
ADOPTED_CHUNKS = 512


class XetStore:
    def __init__(self, disk: Disk, postpone_checks: Callable[[], bool]) -> None:
        self._disk = disk
        self._postpone_checks = postpone_checks
        self._postponed: list[Callable[[], None]] = []
        self.xorbs: dict[bytes, Xorb] = {}
        # Bytes sent under a grant that has not been committed yet.
        self.granted: dict[str, Piece] = {}
        self._terms: dict[str, list[Term]] = {}
        # For the few chunks that can be looked up: the xorbs of the shard that brought them.
        self._dedup_index: dict[bytes, list[Xorb]] = {}

    def add_xorb(self, hash: bytes, serialized: Piece) -> bool:
        """Tells whether it is new."""
        xorb = Xorb.uploaded(hash, serialized, self._disk)
        self._check(xorb.check)
        return self.xorbs.setdefault(hash, xorb) is xorb

    def add_shard(self, data: bytes, *, needs_sha256: bool) -> list[Blob]:
        files, xorbs = shards.parse_upload(data)
        for hash in [term.xorb for file in files for term in file.terms] + [xorb.hash for xorb in xorbs]:
            if hash not in self.xorbs:
                raise InvalidUpload(f"Xorb {hashes.to_text(hash)} has not been uploaded")
        if needs_sha256 and any(file.sha256 is None for file in files):
            raise InvalidUpload("This repository needs the SHA-256 of each file")
        self._check(partial(self._check_shard, files, xorbs))
        blobs = []
        for file in files:
            size = sum(term.size for term in file.terms)
            blobs.append(Blob(size, file.sha256, hashes.to_text(file.hash), partial(self._content, file.terms)))
            self._terms[blobs[-1].xet_hash] = file.terms
        return blobs

    def finish_checks(self) -> None:
        while self._postponed:
            self._postponed.pop(0)()

    def dedup_shard(self, chunk_hash: bytes) -> bytes | None:
        xorbs = self._dedup_index.get(chunk_hash)
        return shards.dedup_answer(xorbs, secrets.token_bytes(32)) if xorbs else None

    def terms_of(self, blob: Blob) -> list[Term]:
        if blob.xet_hash not in self._terms:
            chunks = [blob.content.slice(*bounds) for bounds in pairwise(accumulate(blob.chunk_sizes, initial=0))]
            self._terms[blob.xet_hash] = [
                self._adopt(chunks[at : at + ADOPTED_CHUNKS]) for at in range(0, len(chunks), ADOPTED_CHUNKS)
            ]
        return self._terms[blob.xet_hash]

    def chunks_of(self, term: Term) -> list[Chunk]:
        return self.xorbs[term.xorb].chunks[term.start : term.stop]

    def _adopt(self, blocks: list[Content]) -> Term:
        """Makes a xorb of chunks that did not arrive by Xet."""
        xorb = Xorb.over([block.pieces[0] if len(block.pieces) == 1 else bytes(block) for block in blocks])
        self.xorbs.setdefault(xorb.hash, xorb)
        return Term(xorb.hash, sum(map(len, blocks)), 0, len(blocks))

    def _content(self, terms: list[Term]) -> Content:
        return Content(chunk.data for term in terms for chunk in self.chunks_of(term))

    def _check(self, check: Callable[[], None]) -> None:
        if self._postpone_checks():
            self._postponed.append(check)
        else:
            check()

    def _check_shard(self, files: list[FileEntry], entries: list[XorbEntry]) -> None:
        for file in files:
            self._check_file(file)
        xorbs = [self.xorbs[entry.hash] for entry in entries]
        for entry, xorb in zip(entries, xorbs, strict=True):
            nodes = [chunk.node for chunk in xorb.chunks]
            offsets = list(accumulate((size for _, size in nodes), initial=0))
            actual = [(hash, offset, size) for (hash, size), offset in zip(nodes, offsets, strict=False)]
            if (entry.chunks, entry.size) != (actual, offsets[-1]):
                raise InvalidUpload(f"The shard misdescribes xorb {hashes.to_text(entry.hash)}")
        first_chunks = {self.chunks_of(file.terms[0])[0].node[0] for file in files if file.terms}
        for hash, *_ in (chunk for entry in entries for chunk in entry.chunks):
            if hash in first_chunks or hashes.last_word(hash) % DEDUP_MODULUS == 0:
                self._dedup_index[hash] = xorbs

    def _check_file(self, file: FileEntry) -> None:
        name = f"file {hashes.to_text(file.hash)}"
        nodes: list[hashes.Node] = []
        for term, claimed in zip(file.terms, file.term_hashes, strict=True):
            run = [chunk.node for chunk in self.chunks_of(term)]
            if not 0 < len(run) == term.stop - term.start or sum(size for _, size in run) != term.size:
                raise InvalidUpload(f"A term of {name} does not fit its xorb")
            if hashes.term_hash(run) != claimed:
                raise InvalidUpload(f"A verification hash of {name} is wrong")
            nodes += run
        if hashes.file_hash(nodes) != file.hash:
            raise InvalidUpload(f"The hash of {name} does not match its chunks")
        if file.sha256 and nodes:
            sha256 = hashlib.sha256()
            for piece in self._content(file.terms).pieces:
                sha256.update(bytes(piece))
            if sha256.hexdigest() != file.sha256:
                raise InvalidUpload(f"The SHA-256 of {name} does not match its bytes")
