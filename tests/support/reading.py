"""Reading through the connector, and values in a form that compares equal across Spark and pyarrow."""

import datetime
import math
import re
import uuid

from pyspark.sql import Row


def read(spark, path, **options):
    return spark.read.format("huggingface").options(**options).load(str(path))


def column(df, name="id"):
    return [row[0] for row in df.select(name).collect()]


def rows(df):
    return comparable(df.collect())


def comparable(value):
    if isinstance(value, Row):
        value = dict(zip(value.__fields__, value, strict=True))
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [comparable(item) for item in value]
    if isinstance(value, float) and math.isnan(value):
        return "NaN"
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone().replace(tzinfo=None)
    if isinstance(value, bytearray):
        return bytes(value)
    return str(value) if isinstance(value, uuid.UUID) else value


def failure(action):
    """The connector's own error, from its code on. Spark adds to one that failed a task."""
    try:
        action()
    except Exception as error:
        own = re.search(r"\[HF_[A-Z_]+\] .*", str(error))
        assert own, str(error)
        return own[0].removesuffix(" SQLSTATE: P0001")
    raise AssertionError("it did not fail")
