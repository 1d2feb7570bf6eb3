"""Calls to the connector in Spark's driver, which work alike on classic and Spark Connect sessions."""

from __future__ import annotations

import json
import uuid
from typing import Any

from spark_huggingface import _connect, _errors
from spark_huggingface._registration import is_connect, register

PACKAGE = "io.github.sparkhf.exchange.python"


def prepare(spark: Any, *, needs_login: bool = False) -> None:
    """A Spark Connect server gets the user's login only if it has a use for it."""
    if needs_login or not is_connect(spark):
        register(spark)


def call(spark: Any, name: str, **arguments: Any) -> dict[str, Any]:
    """Runs a call of the JVM's `ExportCalls`."""

    def ask() -> Any:
        reader = spark.read.format(f"{PACKAGE}.ExportCalls")
        return reader.option("call", json.dumps({"name": name, **arguments})).load().schema

    with _errors.unwrapped():
        schema = _connect.with_jar(spark.client, ask) if is_connect(spark) else ask()
    answer: dict[str, Any] = json.loads(schema[0].metadata["json"])
    return answer


def show_notices(spark: Any) -> None:
    """Shows what the last call told the user. A classic driver has done so already."""
    if is_connect(spark):
        _connect.show_notices(spark.client)


def read(spark: Any, export_id: str, file: str, offset: int, length: int) -> bytes:
    """Part of a file that this process cannot see."""
    reader = spark.read.format(f"{PACKAGE}.ExportBytes")
    with _errors.unwrapped():
        content: bytes = reader.options(id=export_id, file=file, offset=offset, length=length).load().collect()[0][0]
    return content


def new_id() -> str:
    return uuid.uuid4().hex


def as_view(df: Any) -> str:
    """Gives the DataFrame a name by which a call can find it. The call drops the view."""
    name = f"huggingface_{new_id()}"
    df.createTempView(name)
    return name
