"""The official `datasets` library as the writer of inputs and the judge of outputs."""

import os
import tempfile
from pathlib import Path

import datasets
import pyarrow as pa
from huggingface_hub import HfFileSystem


def push(repo_id, data, config="default", *, features=None, **options):
    """Pushes columns (a dict), rows (a list), an Arrow table, a Dataset or a DatasetDict.

    `options` are those of `push_to_hub`, such as `split`, `num_shards` and `private`.
    """
    if isinstance(data, pa.Table):
        data = datasets.Dataset(data, info=datasets.DatasetInfo(features=features))
    elif isinstance(data, list):
        data = datasets.Dataset.from_list(data, features=features)
    elif not isinstance(data, datasets.Dataset | datasets.DatasetDict):
        data = datasets.Dataset.from_dict(data, features=features)
    HfFileSystem.clear_instance_cache()
    return data.push_to_hub(repo_id, config, **options)


def load(repo_id, config=None, *, split="train", **options):
    """`load_dataset` with an empty cache. `split=None` gives every split."""
    HfFileSystem.clear_instance_cache()
    cache = tempfile.mkdtemp(dir=Path(os.environ["HF_HOME"]))
    return datasets.load_dataset(str(repo_id), config, split=split, cache_dir=cache, **options)


def load_rows(repo_id, config=None, **options):
    return list(load(repo_id, config, **options))
