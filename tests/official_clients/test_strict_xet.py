"""The local CAS refuses every kind of wrong Xet upload."""

import hashlib
import json
import random

import lz4.block
import lz4.frame
import pytest

from localhub.xet import hashes, shards
from support.http import send

BOOKEND = shards.RECORD.pack(shards.BOOKEND, 0, 0, 0, 0)


class Upload:
    """A file of one chunk, sent by hand."""

    def __init__(self, hub, repo_id):
        self.hub, self.repo_id = hub, repo_id
        self.data = random.Random(repo_id).randbytes(50)
        self.nodes = [hashes.chunk_node(self.data)]
        self.token = self.new_token("write")

    def new_token(self, scope):
        url = f"{self.hub.endpoint}/api/datasets/{self.repo_id}/xet-{scope}-token/main"
        return send("GET", url, token=self.hub.token).json()["accessToken"]

    def call(self, method, path, **options):
        return send(method, self.hub.urls["cas"] + path, token=self.token, **options)

    def xorb(self, scheme=0, compress=bytes, spell=hashes.to_text):
        stored = compress(self.data)
        body = bytes([0, len(stored), 0, 0, scheme, len(self.data), 0, 0]) + stored
        return self.call("POST", f"/v1/xorbs/default/{spell(hashes.xorb_hash(self.nodes))}", body=body)

    def shard(self, version="v1", **wrong):
        values = {
            "file": hashes.file_hash(self.nodes),
            "term": hashes.term_hash(self.nodes),
            "sha256": hashes.from_text(hashlib.sha256(self.data).hexdigest()),
            "chunk": self.nodes[0][0],
            **wrong,
        }
        xorb, size, pack = hashes.xorb_hash(self.nodes), len(self.data), shards.RECORD.pack
        records = [
            shards.HEADER.pack(shards.TAG, 2, 0),
            pack(values["file"], shards.HAS_VERIFICATION | (shards.HAS_SHA256 if values["sha256"] else 0), 1, 0, 0),
            pack(xorb, 0, size, 0, 1),
            pack(values["term"], 0, 0, 0, 0),
            pack(values["sha256"], 0, 0, 0, 0) if values["sha256"] else b"",
            BOOKEND,
            pack(xorb, 0, 1, size, 0),
            pack(values["chunk"], 0, size, 0, 0),
            BOOKEND,
        ]
        return self.call("POST", f"/{version}/shards", body=b"".join(records))


@pytest.fixture
def upload(hub, repo_id):
    hub.create_repo(repo_id)
    return Upload(hub, repo_id)


def test_a_xorb_needs_lz4_frames_and_its_hash_in_word_order(upload):
    assert upload.xorb(spell=bytes.hex).status == 400
    assert upload.xorb(1, lz4.block.compress).status == 400
    assert upload.xorb(1, lz4.frame.compress).json() == {"was_inserted": True}
    assert upload.xorb().json() == {"was_inserted": False}


def test_a_shard_before_its_xorb_fails_under_a_200_on_version_2(upload):
    reply = upload.shard("v2")

    assert (reply.status, json.loads(reply.body.splitlines()[-1])["type"]) == (200, "error")
    assert upload.shard("v1").status == 400


@pytest.mark.parametrize(
    "wrong", [{name: b"\1" * 32} for name in ("file", "term", "sha256", "chunk")] + [{"sha256": None}]
)
def test_every_hash_in_a_shard_is_checked(upload, wrong):
    upload.xorb()

    assert upload.shard(**wrong).status == 400
    assert upload.shard().status == 200


def test_tokens_have_a_scope_a_repo_and_an_end(hub, upload, new_id):
    upload.xorb()
    upload.shard()
    reconstruction = f"/v2/reconstructions/{hashes.to_text(hashes.file_hash(upload.nodes))}"
    elsewhere = Upload(hub, hub.create_repo(new_id()).id)
    upload.token = upload.new_token("read")

    assert upload.xorb().status == 403
    assert upload.call("GET", reconstruction, headers={"Range": "bytes=7-9"}).json()["offset_into_first_range"] == 7
    assert elsewhere.call("GET", reconstruction).status == 404
    hub.expire_xet_tokens()
    assert upload.call("GET", reconstruction).status == 401
