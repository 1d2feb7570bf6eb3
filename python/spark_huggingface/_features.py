"""The features of a DataFrame's columns. Neither function needs the `datasets` library, or starts a job."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from spark_huggingface import _driver, _errors

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def features(df: DataFrame) -> dict[str, Any]:
    """The features that a write or an export of the DataFrame starts from.

    Returns:
        A `datasets.Features`, which is a dict. Without `datasets`, a plain dict in the form of `Features.to_dict()`.
    """
    _driver.prepare(df.sparkSession)
    described: dict[str, Any] = _driver.call(df.sparkSession, "features_of", view=_driver.as_view(df))["features"]
    try:
        from datasets import Features
    except ModuleNotFoundError:
        return described
    parsed: dict[str, Any] = Features.from_dict(described)
    return parsed


def with_features(df: DataFrame, features: Mapping[str, Any]) -> DataFrame:
    """The DataFrame with these features on the columns that they name.

    The values stay as they are in Spark. A write or an export casts them, and fails if one does not fit.

    Args:
        df: Any DataFrame, of a classic or a Spark Connect session.
        features: For some or all columns: an object of `datasets` such as `Image()`, its form in `Features.to_dict()`,
            or a name such as `"image"` or `"float32"`.
    """
    _driver.prepare(df.sparkSession)
    answer = _driver.call(df.sparkSession, "declare_features", schema=df.schema.json(), features=as_json(features))
    metadata = {field["name"]: field["metadata"] for field in answer["fields"]}
    columns = []
    for name in df.columns:
        column = df["`" + name.replace("`", "``") + "`"]
        columns.append(column.alias(name, metadata=metadata[name]) if name in metadata else column)
    return df.select(*columns)


def as_json(features: Mapping[str, Any]) -> Any:
    """The features as plain lists and dicts. Those of `datasets` are dataclasses."""

    def fields_of(feature: Any) -> dict[str, Any]:
        if not dataclasses.is_dataclass(feature) or isinstance(feature, type):
            raise _errors.coded("HF_BAD_FEATURE", f"{feature!r} is not a feature. Pass one such as Image() or 'int32'.")
        return {field.name: getattr(feature, field.name) for field in dataclasses.fields(feature)}

    return json.loads(json.dumps(features, default=fields_of))
