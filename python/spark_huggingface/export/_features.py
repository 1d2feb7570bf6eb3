"""Settles the features of an export."""

from __future__ import annotations

import base64
from collections import Counter
from collections.abc import Mapping
from typing import Any

from datasets import Features

from spark_huggingface import _driver, _errors
from spark_huggingface._features import as_json


def features_of(df: Any, given: Mapping[str, Any] | None) -> Features:
    """A `Features` describes every column. Another mapping changes only those that it names."""
    if df.isStreaming:
        raise _errors.coded(
            "HF_UNSUPPORTED", "A streaming DataFrame has no end to export. Export each batch in foreachBatch."
        )
    schema = df.schema
    if repeated := [name for name, count in Counter(schema.names).items() if count > 1]:
        raise _errors.coded(
            "HF_UNSUPPORTED", f"The DataFrame has more than one column '{repeated[0]}'. Rename or drop one."
        )
    chosen = {} if given is None else given
    if unknown := [name for name in chosen if name not in schema.names]:
        raise _errors.coded(
            "HF_INVALID_OPTION", f"features has the column '{unknown[0]}', but the DataFrame has only {schema.names}."
        )

    if isinstance(given, Features) and (others := [name for name in schema.names if name not in given]):
        raise _errors.coded(
            "HF_INVALID_OPTION",
            f"features lacks the DataFrame's column '{others[0]}'. Add it, drop the column, or pass a plain dict to "
            "change only some columns.",
        )
    # Also for a whole `Features`: the driver refuses a column that mixes the numbers of different labels.
    answer = _driver.call(df.sparkSession, "features_of", features=as_json(chosen), view=_driver.as_view(df))
    _driver.show_notices(df.sparkSession)
    if isinstance(given, Features):
        return given.copy()
    inferred = Features.from_dict(answer["features"])
    return Features({name: chosen[name] if name in chosen else inferred[name] for name in schema.names})


def encoding_of(features: Features) -> dict[str, Any]:
    """The arguments from which the JVM makes its `ArrowEncoding`."""
    header = features.arrow_schema.serialize().to_pybytes()
    return {"features": features.to_dict(), "header": base64.b64encode(header).decode()}
