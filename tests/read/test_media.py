"""Media folders, compared with `load_dataset`."""

import json
import random
import zipfile

import datasets
import fsspec
import pytest

from support.files import STORES, json_lines, store, write_folder, zip_bytes
from support.official import load
from support.parquet import parquet_bytes
from support.reading import column, failure, read, rows


def media(*paths):
    """The content of each file is its path."""
    return {path: path.encode() for path in paths}


def read_file(url):
    with fsspec.open(url) as file:
        return file.read()


def contents(value):
    """The value with each media file as its bytes, of which `datasets` gives only the place."""
    if isinstance(value, list):
        return [contents(item) for item in value]
    if isinstance(value, dict) and set(value) == {"bytes", "path"}:
        return value["bytes"] or read_file(value["path"])
    return {key: contents(item) for key, item in value.items()} if isinstance(value, dict) else value


def feature_of(df, name):
    return json.loads(df.schema[name].metadata["huggingface"])


CLASSES = media("train/dog/1.png", "train/cat/2.JPG", "train/cat/10.jpg", "test/ant/3.png", "test/cat/4.png")
PICTURES = media("a.png", "sub/b b.png", "unlisted.png")
CAPTIONS = "text,file_name,score\nsecond,sub/b b.png,2\nfirst,./a.png,1\n"
NESTED = json_lines({"turns": [{"role": "user", "file_name": "a.png"}], "side": {"mask_file_name": "sub/b b.png"}})
DECLARED = """---
configs:
- config_name: default
  features:
  - {name: image, dtype: image}
  - {name: label, dtype: {class_label: {names: [dog, cat, ant]}}}
---
"""

SHAPES = {
    "classes": (CLASSES, {}),
    "declared classes": ({**CLASSES, "README.md": DECLARED}, {}),
    "described classes": ({**CLASSES, "README.md": DECLARED.replace("configs", "dataset_info")}, {}),
    "dropped labels": (CLASSES, {"drop_labels": True}),
    "forced labels": (media("x/a.png", "x/b.png"), {"drop_labels": False}),
    "flat": ({**media("b.png", "a.gif"), "notes.txt": "stray"}, {}),
    "uneven depths": (media("x/a.png", "y/z/b.png"), {}),
    "split folders": (media("train/a.png", "test/b.png"), {}),
    "csv": ({**PICTURES, "metadata.csv": CAPTIONS}, {}),
    "filters": ({**PICTURES, "metadata.csv": CAPTIONS}, {"filters": [("score", ">", 1)]}),
    "dropped metadata": ({**PICTURES, "metadata.csv": CAPTIONS}, {"drop_metadata": True}),
    "parquet": ({**PICTURES, "metadata.parquet": parquet_bytes({"file_name": ["a.png"], "box": [[1.5, None]]})}, {}),
    "pairs": ({**PICTURES, "metadata.csv": "in_file_name,out_file_name\na.png,sub/b b.png\n"}, {}),
    "lists": ({**PICTURES, "metadata.jsonl": json_lines({"file_names": ["a.png", "a.png"], "n": 2})}, {}),
    "nested": ({**PICTURES, "metadata.jsonl": NESTED}, {}),
    "metadata per split": (
        {**media("train/a.png", "test/a.png")}
        | {f"{split}/metadata.csv": f"file_name,split\na.png,{split}\n" for split in ("train", "test")},
        {},
    ),
    "zip": ({"images.zip": zip_bytes(media("z/b.png", "z/a.png", "__MACOSX/a.png"))}, {}),
    "zip with metadata": ({"images.zip": zip_bytes({**PICTURES, "metadata.csv": CAPTIONS})}, {}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_an_image_folder_gives_the_rows_of_load_dataset(spark, hub, repo_id, tmp_path, shape):
    files, options = SHAPES[shape]
    path = store(STORES[list(SHAPES).index(shape) % 3], files, hub, repo_id, tmp_path / "ours")

    for split, expected in load(write_folder(tmp_path / "theirs", files), split=None, **options).items():
        df = read(spark, path, split=split, **options)

        assert df.columns == expected.column_names
        assert contents(rows(df)) == contents(expected.data.to_pylist())
        if "label" in df.columns:
            assert feature_of(df, "label")["names"] == expected.features["label"].names


@pytest.mark.core
@pytest.mark.parametrize(
    ("name", "column_name", "kind"),
    [("a.wav", "audio", "Audio"), ("a.mp4", "video", "Video"), ("a.pdf", "pdf", "Pdf"), ("a.nii.gz", "nifti", "Nifti")],
)
def test_each_kind_of_media_has_its_column_and_feature(spark, tmp_path, name, column_name, kind):
    df = read(spark, write_folder(tmp_path, {**media(f"x/{name}"), "metadata.csv": f"file_name\nx/{name}\n"}))

    assert rows(df) == [{column_name: {"bytes": f"x/{name}".encode(), "path": f"x/{name}"}}]
    assert feature_of(df, column_name) == {"_type": kind}


def test_class_folders_in_a_zip_give_labels_and_other_members_are_left_out(spark, tmp_path):
    df = read(spark, write_folder(tmp_path, {"all.zip": zip_bytes(media("dog/a.png", "cat/b.png", "notes.txt"))}))

    assert [(row.image.path, row.label) for row in df.collect()] == [("all.zip/cat/b.png", 0), ("all.zip/dog/a.png", 1)]


def test_a_split_without_metadata_keeps_its_files(spark, tmp_path):
    files = {**media("train/a.png", "test/b.png"), "train/metadata.csv": "file_name,text\na.png,hi\n"}

    df = read(spark, write_folder(tmp_path, files), split="test")

    assert contents(rows(df)) == [{"image": b"test/b.png", "text": None}]


def test_declared_features_and_schemas_apply_to_metadata(spark, tmp_path):
    files = {**PICTURES, "README.md": DECLARED, "metadata.csv": "label,file_name\ncat,a.png\n"}
    write_folder(tmp_path, files)

    assert contents(rows(read(spark, tmp_path))) == [{"image": b"a.png", "label": 1}]
    assert rows(spark.read.format("huggingface").schema("image binary").load(str(tmp_path))) == [{"image": b"a.png"}]


@pytest.mark.parametrize("metadata", [{}, {"metadata.csv": "file_name,label\na/1.png,0\nb/2.png,1\nb/3.png,1\n"}])
def test_bytes_are_fetched_only_when_selected_and_for_rows_that_pass(spark, hub, repo_id, metadata):
    hub.put_files(repo_id, media("a/1.png", "b/2.png", "b/3.png") | metadata)
    hub.traffic.clear()
    df = read(spark, repo_id)

    assert df.count() == 3
    assert column(df, "image.path") == ["a/1.png", "b/2.png", "b/3.png"]
    assert hub.traffic.requests(path=".png") == 0
    assert column(df.where("label = 0 and image.bytes is not null"), "image.bytes") == [b"a/1.png"]
    assert hub.traffic.requests(path="2.png") + hub.traffic.requests(path="3.png") == 0


@pytest.mark.parametrize("described", [False, True])
def test_one_archive_or_metadata_file_is_shared_among_tasks_in_order(spark, hub, repo_id, described):
    rng = random.Random(3)
    members = {f"{n:04}.jpg": rng.randbytes(2000) for n in range(2501)}
    names = sorted(members, reverse=described)
    metadata = {"metadata.csv": "\n".join(["file_name", *names])} if described else {}
    hub.put_files(repo_id, {"images.zip": zip_bytes(members, zipfile.ZIP_STORED), **metadata})
    hub.traffic.clear()

    df = read(spark, repo_id).select("image.bytes")

    assert column(df, "bytes") == [members[name] for name in names]
    assert df.rdd.getNumPartitions() == 2
    assert hub.traffic.requests() < 30
    assert column(read(spark, repo_id, split="train[1249:1252]"), "image.bytes") == [
        members[n] for n in names[1249:1252]
    ]


@pytest.mark.parametrize(
    "name", ["../secret.png", "x/../../secret.png", "..\\secret.png", "/secret.png", "file:///s.png"]
)
def test_metadata_cannot_name_a_file_outside_its_folder(spark, tmp_path, name):
    write_folder(tmp_path, media("secret.png", "data/a.png") | {"data/metadata.jsonl": json_lines({"file_name": name})})

    assert "not within its folder" in failure(read(spark, tmp_path / "data").collect)


def test_faults_in_metadata_are_named(spark, tmp_path):
    write_folder(tmp_path, {**PICTURES, "metadata.csv": "file_name,n\ngone.png,1\n,2\n"})
    assert "no file 'gone.png'" in failure(read(spark, tmp_path).collect)
    assert rows(read(spark, tmp_path).where("n = 2")) == [{"image": None, "n": 2}]

    write_folder(tmp_path, {"metadata.csv": "name\na.png\n"})
    assert "needs a text column 'file_name'" in failure(lambda: read(spark, tmp_path))

    write_folder(tmp_path, {"metadata.jsonl": json_lines({"file_name": "a.png"})})
    assert "several kinds" in failure(lambda: read(spark, tmp_path))
    assert read(spark, tmp_path, metadata_filenames=["metadata.jsonl"]).count() == 1


def test_a_folder_is_published_with_its_features(spark, hub, repo_id, tmp_path):
    read(spark, write_folder(tmp_path, CLASSES)).write.format("huggingface").save(repo_id)

    label = datasets.ClassLabel(names=["ant", "cat", "dog"])
    assert load(repo_id).features == {"image": datasets.Image(), "label": label}
