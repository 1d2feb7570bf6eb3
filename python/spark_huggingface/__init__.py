"""Read and write Hugging Face datasets from Spark: importing this package enables `format("huggingface")`."""

from spark_huggingface._features import features, with_features
from spark_huggingface._jars import VERSION as __version__
from spark_huggingface._maintenance import compact, history, restore
from spark_huggingface._registration import activate, register
from spark_huggingface._splits import list_splits
from spark_huggingface.export import from_dataset, to_dataset, to_iterable_dataset

__all__ = [
    "__version__",
    "compact",
    "features",
    "from_dataset",
    "history",
    "list_splits",
    "register",
    "restore",
    "to_dataset",
    "to_iterable_dataset",
    "with_features",
]

activate()
