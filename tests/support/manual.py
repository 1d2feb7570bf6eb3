"""The examples in the README and the docs, with the output that is printed under them."""

import doctest
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path

import datasets
import PIL.Image

from support.official import push
from support.parquet import parquet_bytes

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

_BLOCK_OR_HEADING = re.compile(r"^```(\w+)\n(.*?)^```|^#+ [^\n]*", re.DOTALL | re.MULTILINE)
# These need Databricks, a Connect server or PyTorch.
_NOT_RUN = ("dbutils", ".remote(", "torch.")


@dataclass
class Example:
    language: str
    code: str
    output: str | None = None

    def check(self, printed):
        """`...` in the page stands for any text."""
        if self.output is not None:
            is_same = doctest.OutputChecker().check_output(
                self.output.strip(), printed.strip(), doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            )
            assert is_same, f"{self.code}\nprinted\n{printed}\nbut the page has\n{self.output}"


def examples(page, *languages):
    """A `text` block is the output of the last example in each language since the heading above it."""
    found, latest = [], {}
    for language, content in _BLOCK_OR_HEADING.findall((ROOT / page).read_text()):
        if language == "text":
            for example in latest.values():
                example.output = content
        if language in ("text", ""):
            latest = {}
        else:
            latest[language] = Example(language, content)
            found.append(latest[language])
    return [each for each in found if each.language in languages and not any(word in each.code for word in _NOT_RUN)]


def forget_what_examples_wrote(hub):
    for stores in (hub.repos, hub.buckets):
        for name in [name for name in stores if name.startswith("username/")]:
            del stores[name]


def publish_public_datasets(hub):
    """Made-up rows under the names of the public datasets that examples read. No page prints them."""
    if "stanfordnlp/imdb" not in hub.repos:
        features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["neg", "pos"]))
        reviews = datasets.Dataset.from_dict({"text": ["good", "bad"], "label": [1, 0]}, features=features)
        push("stanfordnlp/imdb", datasets.DatasetDict(train=reviews, test=reviews), "plain_text")
        push("BAAI/Infinity-Instruct", {"id": [1, 2], "langdetect": ["en", "zh-cn"]}, "7M")


def publish_files_in_other_formats(hub):
    picture = io.BytesIO()
    PIL.Image.new("RGB", (2, 2)).save(picture, "png")
    hub.put_files("username/pet-folders", {"cat/1.png": picture.getvalue(), "dog/1.png": picture.getvalue()})
    hub.put_files("username/questions", {"train.json": json.dumps({"data": [{"id": 1}]})})
    hub.put_files("username/crawl", {f"segments/{name}.warc": "WARC/1.1\r\n" for name in ("1/a", "2/b")})
    for episode, frames in enumerate((3, 2)):
        table = parquet_bytes({"episode_index": [episode] * frames, "frame_index": list(range(frames))})
        video = f"videos/chunk-000/observation.images.top/episode_{episode:06d}.mp4"
        hub.put_files(
            "username/robot", {f"data/chunk-000/episode_{episode:06d}.parquet": table, video: bytes(1000 * frames)}
        )
    hub.put_files("username/no-header", {"train.csv": "1;one\n"})
