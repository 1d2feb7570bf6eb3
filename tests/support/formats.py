"""Small datasets in text formats, read by `datasets` and by the connector."""

import json

import datasets
import pyarrow as pa
import yaml

from support.official import load
from support.reading import comparable, read


def card(**keys):
    return f"---\n{yaml.safe_dump(keys)}---\n"


def config_card(**options):
    return card(configs=[{"config_name": "default", "data_files": "*.*", **options}])


def table(df):
    """The columns with their types, and the rows as tuples."""
    return [f"{field.name}:{field.dataType.simpleString()}" for field in df.schema], [
        tuple(row) for row in df.collect()
    ]


def assert_same(spark, path, split="train", **options):
    """Columns, their order, types and rows are those of `load_dataset`. JSON text is compared as what it spells."""
    official = load(path, split=split, **options)
    passed = {name: _option(value) for name, value in options.items()}
    df = read(spark, path, split=split, **passed)
    schema = pa.struct(official.data.schema)
    assert df.schema.simpleString().replace("_ntz", "") == _spark_type(schema)
    ours = [_parsed(row, schema) for row in comparable(df.collect())]
    assert ours == [_parsed(row, schema) for row in comparable(official.data.to_pylist())]
    assert df.count() == len(ours)


def _option(value):
    if isinstance(value, datasets.Features):
        return json.dumps(value.to_dict())
    return value if isinstance(value, str) else repr(value)


_SPARK_NAMES = {
    "null": "void",
    "bool": "boolean",
    "int8": "tinyint",
    "int16": "smallint",
    "int32": "int",
    "int64": "bigint",
    "uint8": "smallint",
    "uint64": "decimal(20,0)",
    "large_string": "string",
    "extension<arrow.json>": "string",
    "date32[day]": "date",
}


def _spark_type(arrow):
    if pa.types.is_struct(arrow):
        return f"struct<{','.join(f'{field.name}:{_spark_type(field.type)}' for field in arrow)}>"
    if hasattr(arrow, "value_type"):
        return f"array<{_spark_type(arrow.value_type)}>"
    return "timestamp" if pa.types.is_timestamp(arrow) else _SPARK_NAMES.get(str(arrow), str(arrow))


def _parsed(value, arrow):
    if isinstance(value, dict):
        return {field.name: _parsed(value[field.name], field.type) for field in arrow}
    if isinstance(value, list):
        return [_parsed(item, arrow.value_type) for item in value]
    return json.loads(value) if value is not None and isinstance(arrow, pa.JsonType) else value
