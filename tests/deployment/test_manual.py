"""The manual's examples that need an installation of their own."""

import pytest

from support import manual
from support.manual import PAGES, examples
from support.official import load_rows, push

# What the quick start publishes.
REVIEWS = {
    "id": [1, 2, 3, 4],
    "lang": ["en", "en", "fr", "en"],
    "text": ["A fine film", "Far too long", "Un beau film", "a fine film"],
    "stars": [5, 2, 4, 5],
}


@pytest.fixture(autouse=True)
def _new_user(hub):
    manual.forget_what_examples_wrote(hub)
    manual.publish_public_datasets(hub)


def test_the_example_in_the_readme_runs_from_the_wheel(installed):
    (example,) = examples("README.md", "python")

    output = installed.run("python", "-c", example.code)

    assert "|zh-cn|1|" in output.replace(" ", "")
    assert load_rows("username/Infinity-Instruct-Chinese-Only") == [{"id": 2, "langdetect": "zh-cn"}]


def test_the_scala_examples_print_what_their_pages_say_in_spark_shell(bare, packages_arguments):
    push("username/reviews", REVIEWS)
    cells = [example for page in PAGES for example in examples(page, "scala")]
    # Each cell's output goes to a file of its own, apart from the shell's prompts and Spark's log.
    typed = "".join(
        f'Console.withOut(new java.io.FileOutputStream("{number}.out")) {{\n{cell.code}; print("(ended)") }}\n'
        for number, cell in enumerate(cells)
    ).replace("\n\n", "\n")

    log = bare.run(
        "spark-shell", *packages_arguments, "--driver-java-options", f"-Duser.home={bare.folder}", stdin=typed
    )

    for number, cell in enumerate(cells):
        output = bare.folder / f"{number}.out"
        assert output.exists() and output.read_text().endswith("(ended)"), log
        cell.check(output.read_text().removesuffix("(ended)"))
