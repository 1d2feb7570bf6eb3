"""What a dataset says of itself decides: its metadata file, the state of `save_to_disk`, a zip's name encoding."""

import io
import json
import shutil
import struct
import zipfile
import zlib

import datasets
import pytest

from support.files import json_lines, tar_bytes, write_folder, zip_bytes
from support.reading import column, failure, read, rows


def described(*names):
    return json_lines(*({"file_name": name, "id": index} for index, name in enumerate(names)))


def test_objects_with_optional_keys_in_metadata_are_structs_with_media(spark, tmp_path):
    messages = [{"type": "image", "image_file_name": "a.png"}, {"type": "text", "text": "What is it?"}]
    row = {"messages": messages, "boxes": [{"x": 1}, {"x": 2, "note": "blurred"}]}
    write_folder(tmp_path, {"a.png": b"A", "metadata.jsonl": json_lines(row)})

    assert rows(read(spark, tmp_path)) == [
        {
            "messages": [
                {"type": "image", "image": {"bytes": b"A", "path": "a.png"}, "text": None},
                {"type": "text", "image": None, "text": "What is it?"},
            ],
            "boxes": [{"x": 1, "note": None}, {"x": 2, "note": "blurred"}],
        }
    ]


@pytest.mark.parametrize("names", [["a.png", "train.png", "b.png"], ["pics/test 1.png", "pics/a.png", "pics/val.png"]])
def test_a_picture_named_like_a_split_hides_no_row_of_the_metadata(spark, tmp_path, names):
    write_folder(tmp_path, {**dict.fromkeys(names, b"x"), "metadata.jsonl": described(*names)})

    assert column(read(spark, tmp_path), "image.path") == names


@pytest.mark.parametrize(
    "names",
    [
        ["data/test/a.png", "data/train/b.png", "data/test/c.png", "extra/d.png"],
        ["test_1.png", "train_1.png", "test_2.png", "train_2.png"],
    ],
)
def test_metadata_above_the_splits_gives_each_row_to_one_split(spark, tmp_path, names):
    write_folder(tmp_path, {**{name: name for name in names}, "metadata.jsonl": described(*names)})

    assert column(read(spark, tmp_path, split="test")) == [0, 2]
    assert column(read(spark, tmp_path, split="all"), "image.bytes") == [names[i].encode() for i in (1, 3, 0, 2)]
    assert "id" not in read(spark, tmp_path, split="test", drop_metadata=True).columns


def test_metadata_beside_an_archive_for_each_split(spark, tmp_path):
    archives = {"train.zip": zip_bytes({"a.png": "A"}), "test.zip": zip_bytes({"b.png": "B"})}
    write_folder(
        tmp_path, {**archives, "dev.zip": zip_bytes({"c.png": "C"}), "metadata.csv": "file_name,id\nb.png,0\na.png,1\n"}
    )

    found = read(spark, tmp_path, split="all").select("image.bytes", "id").collect()

    assert found == [(b"A", 1), (b"C", None), (b"B", 0)]


@pytest.mark.parametrize("table", ["name,count\ncat,1\n", "file_name,count\nelsewhere.png,1\n"])
def test_a_table_above_the_splits_that_names_none_of_their_files_is_not_theirs(spark, tmp_path, table):
    write_folder(tmp_path, {"train/cat/a.png": "A", "train/dog/b.png": "B", "metadata.csv": table})

    assert column(read(spark, tmp_path), "label") == [0, 1]


@pytest.mark.parametrize("leftover", ["cache-0a1b.arrow", "cache-test-1.arrow", "data-00000-of-00001.arrow"])
def test_a_saved_dataset_has_the_files_that_its_state_names(spark, tmp_path, leftover):
    datasets.Dataset.from_dict({"id": range(4)}).save_to_disk(tmp_path, num_shards=2)
    shutil.copy(tmp_path / "data-00000-of-00002.arrow", tmp_path / leftover)
    assert column(read(spark, tmp_path)) == list(datasets.load_from_disk(tmp_path)["id"]) == [0, 1, 2, 3]

    (tmp_path / "data-00001-of-00002.arrow").unlink()
    assert "names the file 'data-00001-of-00002.arrow', which is missing" in failure(lambda: read(spark, tmp_path))


@pytest.mark.parametrize(("folder", "options"), [("", {}), ("saved", {}), ("saved", {"data_dir": "saved"})])
def test_a_saved_dataset_has_the_splits_that_it_names(spark, tmp_path, folder, options):
    parts = {name: datasets.Dataset.from_dict({"id": [index]}) for index, name in enumerate(["fr", "en"])}
    datasets.DatasetDict(parts).save_to_disk(tmp_path / folder)
    shutil.copytree(tmp_path / folder / "en", tmp_path / folder / "train")

    assert column(read(spark, tmp_path, split="en", **options)) == [1]
    assert column(read(spark, tmp_path, split="all", **options)) == [0, 1]


def zip_with_names(folders, encoding, with_unicode_copy=False):
    """As tools write it that do not mark names as UTF-8."""

    class Unmarked(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding, "replace"), self.flag_bits

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for index, folder in enumerate(folders):
            entry = Unmarked(f"{folder}/{index}.png")
            if with_unicode_copy:
                name, checksum = entry.filename.encode(), zlib.crc32(entry._encodeFilenameFlags()[0])
                entry.extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, checksum) + name
            archive.writestr(entry, folder)
    return buffer.getvalue()


@pytest.mark.core
@pytest.mark.parametrize(("encoding", "with_unicode_copy"), [("cp437", False), ("utf-8", False), ("ascii", True)])
def test_names_in_a_zip_are_read_in_their_encoding(spark, tmp_path, encoding, with_unicode_copy):
    folders = ["bär", "bör", "cat"]
    write_folder(tmp_path, {"pets.zip": zip_with_names(folders, encoding, with_unicode_copy)})

    df = read(spark, tmp_path)

    assert json.loads(df.schema["label"].metadata["huggingface"])["names"] == folders
    assert df.select("label", "image.bytes").collect() == [(i, name.encode()) for i, name in enumerate(folders)]


@pytest.mark.parametrize(("image_bytes", "late"), [(20_000, 7), (300_000, "7")])
def test_a_field_of_a_webdataset_that_is_null_at_first_is_read(spark, tmp_path, image_bytes, late):
    members = {}
    for index in range(32):
        members[f"{index:02}.jpg"] = bytes(image_bytes)
        members[f"{index:02}.json"] = json.dumps({"score": None if index < 30 else 7})
    write_folder(tmp_path, {"a.tar": tar_bytes(members)})

    assert column(read(spark, tmp_path), "json.score") == [None] * 30 + [late] * 2
