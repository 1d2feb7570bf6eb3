"""The Python and SQL examples in the README and the docs run, and print what their page says."""

import contextlib
import io
import re

import pytest

import spark_huggingface
from support import manual
from support.manual import PAGES, ROOT, examples


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if examples(page, language)]


@pytest.fixture
def run(spark, hub, tmp_path, caplog):
    """Runs examples as the cells of one notebook, for a user who has no datasets yet."""
    manual.forget_what_examples_wrote(hub)
    manual.publish_public_datasets(hub)
    manual.publish_files_in_other_formats(hub)
    spark.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
    names = {"spark": spark, "spark_huggingface": spark_huggingface}

    def run_one(example):
        if example.language == "python":
            exec(example.code.replace('"/tmp/', f'"{tmp_path}/'), names)
            return
        for statement in example.code.strip().removesuffix(";").split(";\n"):
            result = spark.sql(statement)
            if statement.strip().startswith(("SELECT", "SHOW", "DESCRIBE")):
                result.show()

    def run_all(cells):
        for example in cells:
            caplog.clear()
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                run_one(example)
            shows_the_report = (example.output or "").startswith("Wrote")
            reports = [line for line in caplog.messages if shows_the_report and line.startswith("Wrote")]
            example.check("\n".join([*reports, printed.getvalue()]))
        assert not spark.streams.active
        return names

    return run_all


def follow_quick_start(run):
    run(examples("docs/quickstart.md", "python")[:3])


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_print_what_the_page_says(run, page):
    if page.name not in ("README.md", "quickstart.md"):
        follow_quick_start(run)
    run(examples(page, "python"))


@pytest.mark.parametrize("page", pages_with("sql"))
def test_sql_examples_print_what_the_page_says(run, page):
    follow_quick_start(run)
    run(examples(page, "sql"))


@pytest.mark.core
def test_the_first_read_example_needs_no_python_worker(run, spark, monkeypatch):
    monkeypatch.setattr(spark.sparkContext, "pythonExec", "/no/such/python")
    df = run(examples("docs/reading.md", "python")[:1])["df"]

    assert [tuple(row) for row in df.collect()] == [("good", 1), ("bad", 0)]
    with pytest.raises(Exception, match="/no/such/python"):
        df.rdd.map(len).collect()


def test_the_reference_lists_every_error_code_under_its_kind():
    sources = "".join(file.read_text() for file in ROOT.glob("scala/src/main/scala/**/errors/*.scala"))
    made_in_python = {"HF_CANNOT_RESUME"}
    with_kind = set(re.findall(r'new (?:Hub)?(\w+Exception)\(\s*"(HF_\w+)"', sources))
    sections = (ROOT / "docs" / "reference" / "errors.md").read_text().split("\n## ")[1:]
    listed = {
        (re.search(r"`(\w+Exception)`", section)[1], code)
        for section in sections
        for code in re.findall(r"^\| `(HF_\w+)`", section, re.MULTILINE)
    }

    assert ("UsageException", "HF_DATASET_NOT_FOUND") in listed
    assert sorted(code for _, code in listed) == sorted({*re.findall(r'"(HF_\w+)"', sources), *made_in_python})
    assert with_kind <= listed


def test_the_reference_lists_every_python_function():
    page = (ROOT / "docs" / "reference" / "api.md").read_text()

    assert set(re.findall(r"^\| `(\w+)\(", page, re.MULTILINE)) == set(spark_huggingface.__all__) - {"__version__"}


@pytest.mark.parametrize("page", sorted({*ROOT.glob("*.md"), *PAGES}), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", prose)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor
