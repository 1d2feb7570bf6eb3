"""WebDataset archives, compared with `load_dataset`."""

import gzip
import io
import json
import random
import tarfile

import numpy as np
import pytest

from support.files import STORES, store, tar_bytes, write_folder
from support.official import load
from support.reading import column, failure, read, rows


def saved(save, *arrays, **named):
    buffer = io.BytesIO()
    save(buffer, *arrays, **named)
    return buffer.getvalue()


def samples(count, members, prefix=""):
    return [(f"{prefix}{n:03}.{name}", make(n)) for n in range(count) for name, make in members.items()]


CAPTIONED = {"jpg": lambda n: bytes([n]) * 700, "txt": lambda n: f"é {n}\n", "cls": lambda n: f"0{n}\n"}
DOCUMENTS = {"json": lambda n: json.dumps({"n": n, "day": "2024-01-02", "tags": ["a"] * n, "in": {"x": 0.5}})}
ARRAYS = {
    "f.npy": lambda n: saved(np.save, np.arange(3, dtype=np.float32) + n),
    "m.npy": lambda n: saved(np.save, np.asfortranarray(np.arange(6, dtype=np.uint8).reshape(2, 3) * 50)),
    "h.npy": lambda n: saved(np.save, np.array([n, -0.5], dtype=np.float16)),
    "npz": lambda n: saved(np.savez_compressed, a=np.array([n]), b=np.array([True, False])),
}
OTHERS = {"seg.PNG": lambda n: b"png", "bin": lambda n: b"", "json.gz": lambda n: gzip.compress(b'{"a": 1}')}
SKIPPED = [("dir", None), ("LICENSE", "x"), ("dir/._000.jpg", "x"), ("dir/__meta.txt", "x")]
LONG = "folder.v2/" * 12

SHAPES = {
    "captions": {"b.tar": tar_bytes(samples(3, CAPTIONED)), "a.tar": tar_bytes(samples(7, CAPTIONED, "./x"))},
    "documents": {"a.tar": tar_bytes(samples(4, DOCUMENTS)[1:])},
    "arrays": {"a.tar": tar_bytes(samples(2, ARRAYS))},
    "other members": {"a.tar": tar_bytes(SKIPPED + samples(2, OTHERS, "dir/"))},
    "compressed": {"a.tar.gz": tar_bytes(samples(2, CAPTIONED), "w:gz")},
    "later gaps": {"a.tar": tar_bytes(samples(7, CAPTIONED)[:-2])},
    "a single sample": {"train.tar": tar_bytes(samples(2, CAPTIONED)), "test.tar": tar_bytes(samples(1, CAPTIONED))},
    "long names": {
        f"{kind}.tar": tar_bytes(samples(2, CAPTIONED, LONG + "é"), format=kind)
        for kind in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT)
    },
}


@pytest.mark.parametrize(
    "shape", [pytest.param(shape, marks=[pytest.mark.core] * (shape in ("arrays", "long names"))) for shape in SHAPES]
)
def test_an_archive_gives_the_rows_of_load_dataset(spark, hub, repo_id, tmp_path, shape):
    path = store(STORES[list(SHAPES).index(shape) % 3], SHAPES[shape], hub, repo_id, tmp_path / "ours")

    for split, expected in load(write_folder(tmp_path / "theirs", SHAPES[shape]), split=None).items():
        df = read(spark, path, split=split)

        assert df.columns == expected.column_names
        assert rows(df) == [{**row, "__url__": row["__url__"].split("/")[-1]} for row in expected.data.to_pylist()]


def test_media_members_carry_their_feature(spark, tmp_path):
    df = read(spark, write_folder(tmp_path, {"a.tar": tar_bytes({f"0.{kind}": "" for kind in ("png", "flac", "mp4")})}))

    kinds = [json.loads(df.schema[name].metadata["huggingface"])["_type"] for name in ("png", "flac", "mp4")]
    assert kinds == ["Image", "Audio", "Video"]


def test_a_member_or_key_that_first_appears_late_is_never_dropped(spark, tmp_path):
    first = tar_bytes({"0.json": '{"a": 1}', "1.json": '{"a": 2}'})
    for late, name in (({"2.txt": "x"}, "'txt'"), ({"2.json": '{"b": 1}'}, "json.b")):
        write_folder(tmp_path, {"a.tar": first, "b.tar": tar_bytes(late)})

        message = failure(read(spark, tmp_path).collect)

        assert "b.tar" in message and name in message and "mergeSchema" in message
        assert len(rows(read(spark, tmp_path, mergeSchema=True))) == 3
    chosen = spark.read.format("huggingface").schema("json struct<a: double>").load(str(tmp_path))
    assert column(chosen, "json.a") == [1.0, 2.0, None]


def test_large_members_are_fetched_only_when_selected_and_for_rows_that_pass(spark, hub, repo_id):
    videos = [random.Random(n).randbytes(2_200_000) for n in range(6)]
    hub.put_files(repo_id, {"a.tar": tar_bytes(samples(6, {"mp4": videos.__getitem__, "cls": str}))})
    hub.traffic.clear()
    df = read(spark, repo_id)

    assert column(df, "cls") == list(range(6))
    assert hub.traffic.downloaded() < 1_500_000
    assert column(df.where("cls = 4"), "mp4.bytes") == [videos[4]]
    assert hub.traffic.downloaded() < 4_000_000


def test_a_damaged_archive_is_named(spark, tmp_path):
    whole = tar_bytes(samples(3, CAPTIONED), format=tarfile.USTAR_FORMAT)
    twice = tar_bytes([("0.txt", "a"), ("0.txt", "b")])
    for content in (whole[:1000], whole[:3600], b"no archive " * 100, twice, tar_bytes({"0.cls": "x"})):
        write_folder(tmp_path, {"a.tar": whole, "b.tar": content})

        assert "File 'b.tar'" in failure(read(spark, tmp_path).collect)
