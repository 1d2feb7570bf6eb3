"""From a Hub dataset, through Spark, to training batches. Run it with `scripts/example to_training`.

`train` is what you would write against the real Hub. The rest starts a local Hub and fills it.
"""

import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

import spark_huggingface
from localhub import LocalHub
from localhub.environment import point_clients_at

SOURCE = "username/colors"


def train(spark: SparkSession) -> None:
    df = spark.read.format("huggingface").load(SOURCE)
    clean = df.filter("quality > 0.5").select("image", "label")

    dataset = spark_huggingface.to_dataset(clean)
    print(f"{dataset.num_rows} rows with the labels {dataset.features['label'].names}")
    for batch in dataset.shuffle(seed=0).with_format("numpy").iter(batch_size=32):
        print("mapped:", batch["image"].shape, batch["label"].shape)

    stream = spark_huggingface.to_iterable_dataset(clean)
    for batch in stream.shuffle(seed=0).with_format("numpy").iter(batch_size=32):
        print("streamed:", batch["image"].shape, batch["label"].shape)


def push_made_up_source() -> None:
    import PIL.Image
    from datasets import ClassLabel, Dataset, Features, Image, Value

    colors = ["red", "green", "blue"]
    rows = [
        {"image": PIL.Image.new("RGB", (8, 8), colors[number % 3]), "label": number % 3, "quality": number % 5 / 4}
        for number in range(200)
    ]
    features = Features(image=Image(), label=ClassLabel(names=colors), quality=Value("float64"))
    Dataset.from_list(rows, features).push_to_hub(SOURCE, num_shards=2)


def main() -> None:
    with LocalHub() as hub, tempfile.TemporaryDirectory() as home:
        # This comes before `datasets` is imported, which reads the Hub's address only once.
        point_clients_at(hub, Path(home))
        push_made_up_source()
        spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
        train(spark)
        spark.stop()


if __name__ == "__main__":
    main()
