"""Read and write Hugging Face datasets from Spark: importing this package enables `format("huggingface")`."""

from spark_huggingface._jars import VERSION as __version__
from spark_huggingface._registration import activate, register

__all__ = ["__version__", "register"]

activate()
