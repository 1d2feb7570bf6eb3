"""The shape of the Python package."""

import ast
import pydoc
import re
from pathlib import Path

import spark_huggingface

SOURCE = Path(__file__).parents[1] / "python"

# From the top. A module imports only from rows below its own.
LAYERS = [
    "live_check",
    "__init__",
    "export",
    "_maintenance",
    "_splits _features",
    "_driver",
    "_registration",
    "_classic_hooks _connect_hooks",
    "_classic _connect _sql _other_connector",
    "_stand_ins _login _patching",
    "_errors _jars _logging",
    "_spark_huggingface_hook",
]
EXPORT_LAYERS = [
    "__init__",
    "_from_dataset",
    "_to_dataset _to_iterable_dataset",
    "_relay",
    "_shard_client",
    "_features",
    "_shard_reader",
]


def module_of(name):
    """The file of a dotted name that is ours, or of the module in which that name is defined."""
    path = SOURCE.joinpath(*name.split("."))
    files = [file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]
    if files:
        return files[0]
    return module_of(name.rpartition(".")[0]) if "." in name else None


def imports_of(file):
    names = []
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {module_of(name) for name in names} - {None}


def depth(file):
    def row(layers, name):
        [index] = [index for index, layer in enumerate(layers) if name in layer.split()]
        return index

    if file.parent.name == "export":
        return row(LAYERS, "export"), row(EXPORT_LAYERS, file.stem)
    return row(LAYERS, file.stem), 0


def test_modules_import_only_downward():
    edges = [(file, imported) for file in SOURCE.rglob("*.py") for imported in imports_of(file)]

    assert len(edges) > 30
    assert [(file.name, imported.name) for file, imported in edges if depth(imported) <= depth(file)] == []


def test_help_lists_every_public_function_with_its_description():
    text = pydoc.render_doc(spark_huggingface, renderer=pydoc.plaintext)
    public = {"list_splits", "register", "to_dataset", "to_iterable_dataset", "from_dataset", "features"}

    assert public <= set(spark_huggingface.__all__)
    for name in set(spark_huggingface.__all__) - {"__version__"}:
        assert re.search(rf"^    {name}\(", text, re.MULTILINE), name
        assert getattr(spark_huggingface, name).__doc__.splitlines()[0] in text
