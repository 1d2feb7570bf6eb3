"""The Python and SQL examples in the README and the docs run as they are printed."""

import io
import json
import re
from pathlib import Path

import datasets
import PIL.Image
import pytest

import spark_huggingface
from support.files import json_lines
from support.official import push
from support.parquet import parquet_bytes

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sql)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text())]

# These need Databricks, a Connect server or PyTorch, or are themselves tests.
NOT_RUN = ("dbutils", ".remote(", "torch.", "def test_")


@pytest.fixture(scope="module", autouse=True)
def datasets_in_the_examples(hub):
    picture = io.BytesIO()
    PIL.Image.new("RGB", (2, 2)).save(picture, "png")
    png = picture.getvalue()
    reviews = datasets.Dataset.from_dict({"text": ["good", "bad"], "label": [1, 0]})
    push("stanfordnlp/imdb", datasets.DatasetDict(train=reviews, test=reviews), "plain_text")
    push("BAAI/Infinity-Instruct", {"id": [1, 2], "langdetect": ["en", "zh-cn"]}, "7M")
    colors = {"image": [{"bytes": png, "path": None}] * 2, "label": [0, 1], "quality": [0.9, 0.1]}
    features = {"image": datasets.Image(), "label": datasets.ClassLabel(names=["red", "blue"])}
    push("username/colors", colors, features=datasets.Features({**features, "quality": datasets.Value("float64")}))
    for name, files in {
        "user/name": {"train.parquet": parquet_bytes({"id": [1]})},
        "username/logs": {"train.jsonl": json_lines({"id": 1})},
        "user/pets": {"cat/1.png": png, "dog/1.png": png},
        "user/chats": {"train.jsonl": json_lines({"text": "hi"})},
        "user/squad-like": {"train.json": json.dumps({"data": [{"id": 1}]})},
        "user/no-header": {"train.csv": "1;one\n"},
    }.items():
        hub.put_files(name, files)


@pytest.mark.core
def test_the_first_read_example_needs_no_python_worker(spark, monkeypatch):
    monkeypatch.setattr(spark.sparkContext, "pythonExec", "/no/such/python")
    names = {"spark": spark}
    exec(BLOCK.search((ROOT / "docs" / "reading.md").read_text())[2], names)

    assert [tuple(row) for row in names["df"].collect()] == [(1, "en"), (2, "zh-cn")]
    with pytest.raises(Exception, match="/no/such/python"):
        names["df"].rdd.map(len).collect()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(spark, page, tmp_path):
    names = {"spark": spark, "spark_huggingface": spark_huggingface, "json": json, "checkpoint": str(tmp_path)}
    try:
        for language, code in BLOCK.findall(page.read_text()):
            if language == "sql":
                spark.sql(code).collect()
            elif not any(word in code for word in NOT_RUN):
                exec(compile(code.replace('"/tmp/', f'"{tmp_path}/'), page.name, "exec"), names)
        assert all(query.exception() is None for query in spark.streams.active)
    finally:
        for query in spark.streams.active:
            query.stop()


@pytest.mark.parametrize("page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", prose)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor
