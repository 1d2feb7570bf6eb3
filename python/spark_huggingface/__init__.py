"""Read and write Hugging Face datasets from Spark: importing this package enables `format("huggingface")`."""

from spark_huggingface._jars import VERSION as __version__
from spark_huggingface._registration import activate, register
from spark_huggingface._splits import list_splits

__all__ = ["__version__", "list_splits", "register"]

activate()
