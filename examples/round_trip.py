"""Reads a Hub dataset in Spark, filters it and publishes the result. Run it with scripts/example.

`round_trip` is what you would write against the real Hub. The rest starts a local Hub and fills it.
"""

import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

import spark_huggingface  # noqa: F401
from localhub import LocalHub
from localhub.environment import point_clients_at

SOURCE = "BAAI/Infinity-Instruct"
RESULT = "username/Infinity-Instruct-Chinese-Only"


def round_trip(spark: SparkSession) -> None:
    df = spark.read.format("huggingface").option("config", "7M").load(SOURCE)
    df.groupBy("langdetect").count().show()
    df.filter("langdetect = 'zh-cn'").write.format("huggingface").save(RESULT)


def push_made_up_source() -> None:
    from datasets import Dataset

    questions = {"en": "What is {} squared?", "zh-cn": "{}的平方是多少？", "fr": "Quel est le carré de {} ?"}
    languages = (["en"] * 7 + ["zh-cn"] * 2 + ["fr"]) * 100
    rows = [
        {
            "id": number,
            "conversations": [
                {"from": "human", "value": questions[language].format(number)},
                {"from": "gpt", "value": str(number**2)},
            ],
            "langdetect": language,
        }
        for number, language in enumerate(languages)
    ]
    Dataset.from_list(rows).push_to_hub(SOURCE, "7M", num_shards=4)


def show_result() -> None:
    from datasets import load_dataset

    published = load_dataset(RESULT, split="train")
    print(f"load_dataset finds {published.num_rows} rows in {RESULT}. The first is:\n{published[0]}")


def main() -> None:
    with LocalHub() as hub, tempfile.TemporaryDirectory() as home:
        # This comes before `datasets` is imported, which reads the Hub's address only once.
        point_clients_at(hub, Path(home))
        push_made_up_source()
        spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
        round_trip(spark)
        spark.stop()
        show_result()


if __name__ == "__main__":
    main()
