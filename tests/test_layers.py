"""Imports between the Scala packages run one way, as CONTRIBUTING.md draws them."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
REFERENCE = re.compile(r"^(?!package ).*?\bio\.github\.sparkhf\.((?:[a-z]\w*\.)*)[A-Z_]", re.MULTILINE)


def uses_by_package():
    """The root package is the empty name."""
    uses = defaultdict(set)
    for top in ROOT.glob("scala/src/main/scala*/io/github/sparkhf"):
        for file in top.rglob("*.scala"):
            package = ".".join(file.parent.relative_to(top).parts)
            code = re.sub(r'"[^"\n]*"', "", file.read_text())
            uses[package] |= {used.removesuffix(".") for used in REFERENCE.findall(code)} - {package}
    return uses


def rows_of_the_architecture():
    """The row in which each top-level package stands, counted from the top."""
    table = (ROOT / "CONTRIBUTING.md").read_text().split("| Package | Job |")[1].split("\n\n")[0]
    cells = [row.split("|")[1] for row in table.strip().splitlines()[1:]]
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(\w+)`", cell) or [""]}


def top_level(package):
    return package.partition(".")[0]


def test_every_package_has_its_row_in_the_architecture():
    assert {top_level(package) for package in uses_by_package()} == set(rows_of_the_architecture())


def test_a_package_imports_only_from_rows_below_its_own():
    row = rows_of_the_architecture()
    imports = {(top_level(user), top_level(used)) for user, uses in uses_by_package().items() for used in uses}

    assert ("read", "formats") in imports
    assert [(user, used) for user, used in imports if user != used and row[used] <= row[user]] == []


def test_the_packages_within_a_row_form_no_circle():
    uses = uses_by_package()

    assert set(graphlib.TopologicalSorter(uses).static_order()) == set(uses)
