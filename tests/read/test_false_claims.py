"""Arrow files and archives that are cut short, or that would fill the heap."""

import gzip
import io
import random
import struct
import tarfile
import zipfile

import datasets
import numpy as np
import pyarrow as pa
import pytest

from support.files import arrow_bytes, tar_bytes, write_folder, zip_bytes
from support.reading import failure, read


def saved(save, *arrays):
    buffer = io.BytesIO()
    save(buffer, *arrays)
    return buffer.getvalue()


def npy_with_shape(shape):
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\x02\x00" + struct.pack("<i", len(header)) + header + bytes(8)


def tar_that_claims(size):
    entry = tarfile.TarInfo("0.jpg")
    entry.size = size
    return entry.tobuf() + bytes(2048)


def zip_that_claims(size):
    content = zip_bytes({"a.png": bytes(12345)})
    return content.replace(struct.pack("<i", 12345), struct.pack("<i", size))


def lzma_dictionary_that_claims(size):
    content = zip_bytes({"a.txt": bytes(12345), "b.txt": random.Random(0).randbytes(2**21)}, zipfile.ZIP_LZMA)
    settings = b"\x5d" + struct.pack("<i", 8 << 20)
    claim = struct.pack("<i", size)
    return content.replace(settings, b"\x5d" + claim, 1).replace(struct.pack("<i", 12345), claim)


def arrow_buffer_that_claims(size):
    content = arrow_bytes(pa.table({"id": range(12345)}), compression="zstd")
    return content.replace(struct.pack("<q", 8 * 12345), struct.pack("<q", size))


def arrow_list_of_nulls(count):
    return arrow_bytes(pa.table({"list": pa.ListArray.from_arrays([0, count], pa.nulls(count))}))


def arrow_list_of_one_long_string():
    strings = pa.DictionaryArray.from_arrays([0] * 3000, ["x" * 2**20])
    return arrow_bytes(pa.table({"list": pa.ListArray.from_arrays([0, 3000], strings)}))


def two_batches(kind="stream", **options):
    return arrow_bytes(pa.table({"id": range(2000)}), kind, 1000, **options)


def saved_stream_cut_after_a_batch():
    content = arrow_bytes(datasets.Dataset.from_dict({"id": range(2000)}).data.table, "stream", 1000)
    return content[: content.rindex(b"\xff" * 4, 0, -8)]


def cut_npz():
    content = saved(np.savez, np.arange(3), np.arange(3))
    return content[: content.rindex(b"PK\x03\x04")]


FILES = {
    "buffer-claim.arrow": (lambda: arrow_buffer_that_claims(500_000_000), "past the limit"),
    "endless-list.arrow": (lambda: arrow_list_of_nulls(200_000_000), "past the limit"),
    "repeated-string.arrow": (arrow_list_of_one_long_string, "past the limit"),
    "header-claim.arrow": (lambda: struct.pack("<ii", -1, 250_000_000) + bytes(99), "ends early"),
    "cut-after-a-batch.arrow": (saved_stream_cut_after_a_batch, "cut short"),
    "cut-in-a-batch.arrow": (lambda: two_batches(compression="lz4")[:-100], "ends early"),
    "cut-footer.arrow": (lambda: two_batches("file")[:-20], "footer is missing"),
    "member-claim.zip": (lambda: zip_that_claims(250_000_000), "past the limit"),
    "dictionary-claim.zip": (lambda: lzma_dictionary_that_claims(1_500_000_000), "dictionary past the limit"),
    "short-member.zip": (lambda: zip_that_claims(12346), "ends early"),
    "cut.zip": (lambda: zip_bytes({"a.png": "A", "b.png": "B"})[:-30], "not a whole zip archive"),
    "member-claim.tar": (lambda: tar_that_claims(500_000_000), "ends early"),
    "cut-after-a-row.tar": (lambda: tar_bytes({"0.txt": "a", "1.txt": "b"})[:1024], "ends early"),
    "cut-member.tar": (lambda: tar_bytes({"0.txt.gz": gzip.compress(b"text")[:-3]}), "0.txt.gz"),
    "cut-npz.tar": (lambda: tar_bytes({"0.npz": cut_npz()}), "not a whole zip archive"),
    "digits.tar": (lambda: tar_bytes({"0.cls": "7" * 2_000_000}), "is no integer"),
    "shape-claim.tar": (lambda: tar_bytes({"0.npy": npy_with_shape((2**32 + 2,))}), "shape does not fit"),
    "deep-shape.tar": (lambda: tar_bytes({"0.npy": npy_with_shape((1,) * 10_000)}), "dimensions"),
    "zeros-npz.tar": (
        lambda: tar_bytes({"0.npz": saved(np.savez_compressed, np.zeros(60 << 20, "u1"))}),
        "past the limit",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_it_is_refused_by_name(spark, tmp_path, name):
    content, cause = FILES[name]
    write_folder(tmp_path, {name: content()})

    message = failure(lambda: read(spark, tmp_path).write.format("noop").mode("append").save())

    assert f"'{name}'" in message
    assert cause in message


def test_an_arrow_stream_that_was_left_open_is_whole(spark, tmp_path):
    table = pa.table({"id": range(3)})
    with open(tmp_path / "a.arrow", "wb") as file:
        pa.ipc.new_stream(file, table.schema).write_table(table)

    assert read(spark, tmp_path).count() == 3
