"""An export cache as version 0.1.0 wrote it."""

import shutil
from pathlib import Path

from datasets import ClassLabel

from spark_huggingface import to_dataset

SAMPLE = Path(__file__).parents[1] / "released" / "export-cache"
QUERY = "SELECT id, concat('row ', id) AS text, id % 2 AS label FROM range(0, 4, 1, 2)"
FEATURES = {"label": ClassLabel(names=["even", "odd"])}


def test_a_released_export_opens_whole(spark, tmp_path):
    """A key covers the versions of Spark and the connector, so the sample is put under the current one."""
    [released] = SAMPLE.glob("spark-huggingface/v1/*/*")
    to_dataset(spark.sql(QUERY), FEATURES, tmp_path)
    [fresh] = tmp_path.glob("spark-huggingface/v1/*/*")
    shutil.rmtree(fresh)
    shutil.copytree(released, fresh.with_name(released.name))

    dataset = to_dataset(spark.sql(QUERY), FEATURES, tmp_path)

    assert [Path(file["filename"]).parent.name for file in dataset.cache_files] == [released.name] * 2
    assert dataset.to_list() == [{"id": id, "text": f"row {id}", "label": id % 2} for id in range(4)]
    assert dataset.features["label"] == FEATURES["label"]
