"""Read and write Hugging Face datasets from Spark: importing this package enables `format("huggingface")`."""

from typing import TYPE_CHECKING

from spark_huggingface._features import features, with_features
from spark_huggingface._jars import VERSION as __version__
from spark_huggingface._registration import activate, register
from spark_huggingface._splits import list_splits

__all__ = ["__version__", "features", "list_splits", "register", "with_features"]

if TYPE_CHECKING:
    from spark_huggingface.export import from_dataset as from_dataset
    from spark_huggingface.export import to_dataset as to_dataset
    from spark_huggingface.export import to_iterable_dataset as to_iterable_dataset
else:
    # They import `datasets`, which is optional and slow to load.
    def __getattr__(name):
        if name not in ("from_dataset", "to_dataset", "to_iterable_dataset"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from spark_huggingface import export

        return getattr(export, name)


activate()
