"""Adds the jar to each classic context, keeps a catalog's token out of a running session's settings, and pins loads.

The login needs no hook: the JVM asks this process for it when a job turns to the Hub.
"""

from __future__ import annotations

import functools
import importlib
import sys
import uuid
from collections.abc import Callable
from typing import Any

from spark_huggingface import _classic, _logging, _other_connector, _sql
from spark_huggingface._patching import failing_open, wrap
from spark_huggingface._stand_ins import FORMAT, StandIns

Original = Callable[..., Any]


def install() -> None:
    if not hasattr(sys.modules["pyspark"], "SparkContext"):  # The pyspark-client distribution has only Spark Connect.
        return
    from pyspark import SparkContext
    from pyspark.sql import DataFrameReader, SparkSession
    from pyspark.sql.conf import RuntimeConfig

    wrap(SparkContext, "_do_init", _start_context)
    wrap(SparkContext, "cancelAllJobs", functools.partial(_cancel, "all"))
    wrap(SparkContext, "cancelJobGroup", functools.partial(_cancel, "group"))
    wrap(SparkContext, "cancelJobsWithTag", functools.partial(_cancel, "tag"))
    wrap(RuntimeConfig, "set", _set)
    wrap(SparkSession, "sql", _run_sql)
    wrap(SparkSession.Builder, "getOrCreate", _build_session)
    wrap(SparkSession.Builder, "create", _build_session)
    if not sys.modules["pyspark"].__version__.startswith("3."):
        wrap(DataFrameReader, "format", _note_format)
        wrap(DataFrameReader, "load", _load)
    if context := _running_context():
        _add_or_warn(context)


def _running_context() -> Any:
    return sys.modules["pyspark"].SparkContext._active_spark_context


def _start_context(original: Original, context: Any, /, *args: Any, **kwargs: Any) -> None:
    original(context, *args, **kwargs)
    _add_or_warn(context)


def _add_or_warn(context: Any) -> None:
    """The program may have no use for the connector, so this never fails it."""
    try:
        _classic.add_to_context(context)
        if not _classic.takes_callbacks(context):
            _send_login_on_use()
    except Exception as error:
        _logging.show_once(f'format("huggingface") is not available. {error}')
    else:
        _other_connector.say_which_runs()


def _cancel(kind: str, original: Original, context: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Spark ends only jobs. The driver's own waits for the Hub ask this process whether they should end too."""
    arguments = [*args, *kwargs.values()]
    group_or_tag = str(arguments[0]) if arguments else ""
    _classic.note_cancel(kind, group_or_tag)
    return original(context, *args, **kwargs)


def _stand_ins(conf: Any) -> StandIns:
    return StandIns(_classic.tokens, lambda key: conf.get(key, None) if conf else None)


def _set(original: Original, conf: Any, /, key: str, value: Any) -> None:
    with failing_open():
        value = _stand_ins(conf).hide_in_settings({key: value})[key]
    original(conf, key, value)


def _run_sql(original: Original, spark: Any, /, sqlQuery: str, *args: Any, **kwargs: Any) -> Any:
    with failing_open():
        if "token" in sqlQuery.lower():
            sqlQuery = _sql.hide_tokens(sqlQuery, _stand_ins(spark.conf), is_recorded=False)
    return original(spark, sqlQuery, *args, **kwargs)


def _build_session(original: Original, builder: Any, /) -> Any:
    with failing_open():
        if _classic.has_connector(_running_context()):  # Spark itself hides the settings that it starts with.
            running = sys.modules["pyspark.sql"].SparkSession._instantiatedSession
            builder._options.update(_stand_ins(running and running.conf).hide_in_settings(builder._options))
    return original(builder)


def _note_format(original: Original, reader: Any, /, source: str) -> Any:
    with failing_open():
        reader._is_huggingface = source.lower() == FORMAT
    return original(reader, source)


def _load(original: Original, reader: Any, /, path: Any = None, format: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Spark 4 runs the load again for `df.writeTo`. By this id the JVM finds the state that it saw first."""
    with failing_open():
        if format is not None:
            reader.format(format)
        if getattr(reader, "_is_huggingface", False):
            reader.option("load_id", uuid.uuid4().hex)
    return original(reader, path, format, *args, **kwargs)


@functools.cache
def _send_login_on_use() -> None:
    """For a gateway through which the JVM cannot call back."""
    sql = sys.modules["pyspark.sql"]
    streaming = importlib.import_module("pyspark.sql.streaming")

    def choose_format(original: Original, builder: Any, /, source: str) -> Any:
        with failing_open():
            if source.lower() == FORMAT:
                _classic.send_login(builder._spark)
        return original(builder, source)

    def run_sql(original: Original, spark: Any, /, sqlQuery: str, *args: Any, **kwargs: Any) -> Any:
        with failing_open():
            sqlQuery = _sql.hide_tokens(sqlQuery, _stand_ins(spark.conf), is_recorded=False)
            if _classic.tokens or _sql.uses_connector(sqlQuery):
                _classic.send_login(spark)
        return original(spark, sqlQuery, *args, **kwargs)

    for builder_class in (
        sql.DataFrameReader,
        sql.DataFrameWriter,
        streaming.DataStreamReader,
        streaming.DataStreamWriter,
    ):
        wrap(builder_class, "format", choose_format)
    wrap(sql.SparkSession, "sql", run_sql)
