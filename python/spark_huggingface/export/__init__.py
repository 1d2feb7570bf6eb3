"""Between Spark's DataFrames and the objects of the `datasets` library."""

try:
    import datasets  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError(
        "to_dataset, to_iterable_dataset and from_dataset need the `datasets` library. "
        "Install it with: pip install 'spark-huggingface[datasets]'"
    ) from error

from spark_huggingface.export._dataset import to_dataset
from spark_huggingface.export._import import from_dataset
from spark_huggingface.export._iterable import to_iterable_dataset

__all__ = ["from_dataset", "to_dataset", "to_iterable_dataset"]
