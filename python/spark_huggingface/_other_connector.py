"""Notices about `pyspark_huggingface`, which answers to the same format."""

from __future__ import annotations

import functools
import importlib.util
import sys

from _spark_huggingface_hook import after_import
from spark_huggingface._logging import show_once


@functools.cache
def say_which_runs() -> None:
    if importlib.util.find_spec("pyspark_huggingface") is None:
        return
    show_once(
        'pyspark_huggingface is installed too. format("huggingface") uses spark-huggingface. '
        "Uninstall one of them to end this notice."
    )
    if sys.modules["pyspark"].__version__.startswith("3."):  # There it replaces PySpark's `load` and `save`.
        notice = (
            'pyspark_huggingface was imported, and on Spark 3 that takes over format("huggingface"). '
            "Remove the import to use spark-huggingface."
        )
        after_import("pyspark_huggingface", lambda: show_once(notice))
