import bz2
import gzip
import lzma
import tarfile
import zipfile

import pyarrow as pa
import pytest
import zstandard

from support.files import json_lines, tar_bytes, write_folder, zip_bytes
from support.formats import assert_same
from support.reading import column, failure, read

CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstandard.compress,
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
}


def numbered(start, stop):
    return json_lines(*({"id": id} for id in range(start, stop))).encode()


@pytest.mark.core
def test_every_codec_is_read_to_its_last_member(spark, hub, bucket_id):
    files = {
        f"{name}.jsonl.{name}": pack(numbered(0, 9000)) + pack(numbered(9000, 9002)) for name, pack in CODECS.items()
    }
    hub.put_bucket_files(bucket_id, files | {"plain-name.jsonl": files["gz.jsonl.gz"]})
    assert column(read(spark, f"buckets/{bucket_id}")) == list(range(9002)) * 6


@pytest.mark.parametrize("name", ["a.csv.gz", "a.tsv.bz2", "a.txt.xz"])
def test_compressed_files_read_as_in_datasets(spark, tmp_path, name):
    assert_same(spark, write_folder(tmp_path, {name: CODECS[name.split(".")[-1]](b"a\tb,c\n1\tx,2\n")}))


@pytest.mark.parametrize("name", CODECS)
def test_a_file_that_was_cut_short_fails(spark, tmp_path, name):
    path = write_folder(tmp_path, {f"a.txt.{name}": CODECS[name](numbered(0, 9000))[:-20]})
    assert f"'a.txt.{name}'" in failure(read(spark, path).count)


def test_zip_members_come_in_the_order_of_datasets(spark, tmp_path):
    names = ["z.csv", "sub/b.csv", "a.csv", "sub-2/a.csv", "sub/deep/a.csv", "sub/z.csv", "__MACOSX/a.csv", ".a.csv"]
    members = {name: f"name\n{name}\n" for name in names}
    assert_same(spark, write_folder(tmp_path, {"data.zip": zip_bytes(members)}))


def test_zips_of_every_method_are_read_without_their_notes(spark, hub, repo_id, monkeypatch):
    members = {
        "README.md": "# Notes",
        "a.jsonl": numbered(0, 2),
        "b.jsonl": "",
        "c.jsonl.gz": gzip.compress(numbered(2, 4)),
    }
    methods = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
    files = {f"{method}.zip": zip_bytes(members, method) for method in methods}
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    hub.put_files(repo_id, files | {"zip64.zip": zip_bytes(members, zipfile.ZIP_STORED)})
    assert column(read(spark, repo_id)) == [0, 1, 2, 3] * 5


def test_a_bad_member_is_named(spark, tmp_path):
    changed = zip_bytes({"a.txt": "hello"}, zipfile.ZIP_STORED).replace(b"hello", b"jello")
    assert "'a.txt' fails its checksum" in failure(
        read(spark, write_folder(tmp_path / "crc", {"a.zip": changed})).collect
    )
    broken = write_folder(tmp_path / "json", {"a.zip": zip_bytes({"in/b.json": "{}\n{]"})})
    assert "Member 'in/b.json' of file 'a.zip'" in failure(lambda: read(spark, broken))


@pytest.mark.parametrize("name", ["rows.csv.tar", "rows.csv.tar.gz", "rows.txt.tar.xz"])
def test_a_tar_archive_reads_as_in_datasets(spark, tmp_path, name):
    _, extension, _, *codec = name.split(".")
    members = {f"./a.{extension}": "n,m\n1,x\n", f"._a.{extension}": b"\xff", f"in/b.{extension}": "n,m\n2,y\n"}
    assert_same(spark, write_folder(tmp_path, {name: tar_bytes(members, "w:" + "".join(codec))}))


def test_a_tar_archive_is_read_without_its_notes_unless_it_has_nothing_else(spark, tmp_path):
    members = {"README.md": "# Notes", "a.jsonl": numbered(0, 50_000), "b.jsonl.gz": gzip.compress(numbered(0, 2))}
    path = write_folder(tmp_path / "rows", {"a.jsonl.tgz": tar_bytes(members, "w:gz")})
    assert column(read(spark, path)) == [*range(50_000), 0, 1]
    other = write_folder(tmp_path / "other", {"a.csv.tar": tar_bytes({"a.dat": "a\n1\n"}, "w")})
    assert_same(spark, other)


def test_a_tar_archive_that_would_unpack_to_other_rows_is_refused(spark, tmp_path):
    twice = tar_bytes([("a.csv", "n\n1\n"), ("./a.csv", "n\n2\n")])
    assert "two members" in failure(lambda: read(spark, write_folder(tmp_path / "twice", {"a.csv.tar": twice})))
    link = tarfile.TarInfo("b.csv")
    link.type, link.linkname = tarfile.LNKTYPE, "a.csv"
    linked = tar_bytes({"a.csv": "n\n1\n"})[:1024] + link.tobuf() + bytes(1024)
    assert "'b.csv' is a link" in failure(lambda: read(spark, write_folder(tmp_path / "link", {"a.csv.tar": linked})))


@pytest.mark.parametrize("name", ["gz", "bz2"])
def test_a_compressed_file_may_end_with_zeros(spark, tmp_path, name):
    assert_same(spark, write_folder(tmp_path, {f"a.csv.{name}": CODECS[name](b"a\n1\n") + bytes(1000)}))


def test_expansion_and_row_length_are_limited(spark, tmp_path):
    many_lines = zstandard.compress((b"x" * 1023 + b"\n") * 2**14) * 10_000
    assert "1000 times its size" in failure(read(spark, write_folder(tmp_path / "a", {"a.txt.zst": many_lines})).count)
    endless = zstandard.compress(b"x" * 2**24) * 10
    assert "limit of 128 MiB" in failure(read(spark, write_folder(tmp_path / "b", {"a.txt.zst": endless})).count)
    string = write_folder(tmp_path / "c", {"a.json.zst": zstandard.compress(b'{"a": "') + endless})
    assert "limit of 128 MiB" in failure(lambda: read(spark, string))
