"""Notices when a Spark Connect session turns to the Hub. The login must not go to servers where none does.

The server records each request that it runs, so tokens are replaced before they leave: in the plan of every read, in
every command, and in every setting.
"""

from __future__ import annotations

import re
import sys
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from _spark_huggingface_hook import after_import
from spark_huggingface import _connect, _other_connector, _sql
from spark_huggingface._patching import failing_open, wrap
from spark_huggingface._stand_ins import CATALOG_CLASS, FORMAT, StandIns

Original = Callable[..., Any]

_WRITING_SQL = re.compile(r"\b(insert|create|replace|truncate|delete|update|merge|alter|drop|call)\b", re.IGNORECASE)
_SQL_ON_HUB_FILES = re.compile(r"""`hf://|\b(path|location|directory)\W*['"]hf://""", re.IGNORECASE)


class _Use(NamedTuple):
    """What a request has to do with the connector."""

    is_certain: bool = False
    # The client cannot tell whether a table is in our catalog without asking the server.
    names_table: bool = False
    writes: bool = False


def install() -> None:
    def wrap_on_import(module: str, class_name: str, **wrappers: Original) -> None:
        def wrap_all() -> None:
            for method, wrapper in wrappers.items():
                wrap(getattr(sys.modules[module], class_name), method, wrapper)

        after_import(module, wrap_all)

    wrap_on_import("pyspark.sql.connect.readwriter", "DataFrameReader", _df=_read)
    wrap_on_import("pyspark.sql.connect.streaming.readwriter", "DataStreamReader", _df=_read)
    wrap_on_import("pyspark.sql.connect.catalog", "Catalog", createTable=_create_table)
    wrap_on_import("pyspark.sql.connect.client", "SparkConnectClient", execute_command=_run_command, config=_configure)


def _read(original: Original, *args: Any, **kwargs: Any) -> Any:
    """Wraps the step that `load` and `table` share."""
    df = original(*args, **kwargs)
    client, use = None, _Use()
    with failing_open():
        client = df.sparkSession.client
        use = _screen_read(client, df._plan)
    _send_login_for(use, client)
    if use.is_certain and not use.names_table:
        _ = df.schema  # As in a classic session, `load` finds the files now, or fails now.
    return df


def _run_command(original: Original, client: Any, /, command: Any, *args: Any, **kwargs: Any) -> Any:
    use = _Use()
    with failing_open():
        use = _screen_command(client, command)
    _send_login_for(use, client)
    result = original(client, command, *args, **kwargs)
    with failing_open():
        if use.writes and _connect.state_of(client).sent_login:
            _connect.show_notices(client)
    return result


def _create_table(original: Original, catalog: Any, /, tableName: str, *args: Any, **options: Any) -> Any:
    """The one call with options that is sent neither as a read nor as a command."""
    client, use = None, _Use()
    with failing_open():
        client = catalog._sparkSession.client
        source = args[1] if len(args) > 1 else options.get("source")
        path = args[0] if args else options.get("path")
        use = _screen_write(client, _source_for(source or "", path or "", options), tableName, options)
    _send_login_for(use, client)
    return original(catalog, tableName, *args, **options)


def _configure(original: Original, client: Any, /, operation: Any, *args: Any, **kwargs: Any) -> Any:
    use = _Use()
    with failing_open():
        settings = {pair.key: pair.value for pair in operation.set.pairs}
        hidden = _stand_ins(client).hide_in_settings(settings)
        for pair in operation.set.pairs:
            if hidden[pair.key] != settings[pair.key]:
                pair.value = hidden[pair.key]
        is_certain = hidden != settings or CATALOG_CLASS in settings.values() or _any_on_hub(settings.values())
        use = _Use(is_certain)
    _send_login_for(use, client)
    return original(client, operation, *args, **kwargs)


def _send_login_for(use: _Use, client: Any) -> None:
    if use.is_certain:
        _connect.send_login(client)
        _other_connector.say_which_runs()
    elif use.names_table and _connect.state_of(client).sent_login:
        with failing_open():
            _connect.send_login(client)


def _stand_ins(client: Any) -> StandIns:
    from pyspark.sql.connect.conf import RuntimeConf

    return StandIns(_connect.state_of(client).tokens, lambda key: RuntimeConf(client).get(key, None))


def _screen_read(client: Any, plan: Any) -> _Use:
    """The plan gets its own copy of the options, since the reader may be used again."""
    if table := getattr(plan, "table_name", None):
        plan.options = dict(plan.options)
        return _Use(_stand_ins(client).hide_in_options(plan.options, None, table), names_table=True)
    if str(plan._format).lower() != FORMAT and not _any_on_hub([*(plan._paths or ()), *plan._options.values()]):
        return _Use()
    plan._options = dict(plan._options)
    _stand_ins(client).hide_in_options(plan._options, FORMAT, None)
    if not plan._is_streaming:
        # The server runs the load again for each query. By this id it finds the state that it saw first.
        plan._options["load_id"] = uuid.uuid4().hex
    return _Use(is_certain=True)


def _screen_command(client: Any, command: Any) -> _Use:
    kind = command.WhichOneof("command_type")
    request = getattr(command, kind)
    if kind == "sql_command":
        return _screen_sql(client, request)
    if kind == "write_operation":
        source = _source_for(request.source, request.path, request.options)
        return _screen_write(client, source, request.table.table_name, request.options)
    if kind == "write_operation_v2":
        return _screen_write(client, request.provider, request.table_name, request.options, request.table_properties)
    if kind == "write_stream_operation_start":
        use = _screen_write(client, _source_for(request.format, request.path, {}), request.table_name, request.options)
        return use._replace(is_certain=use.is_certain or _any_on_hub(request.options.values()))
    if kind == "ml_command":
        return _Use(_any_on_hub([request.read.path, request.write.path]))
    return _Use()


def _any_on_hub(values: Iterable[object]) -> bool:
    return any(str(value).startswith("hf://") for value in values)


def _source_for(source: str, path: str, options: Mapping[str, str]) -> str:
    """A write to an hf:// path needs the login in any format."""
    return FORMAT if _any_on_hub([path, options.get("path")]) else source


def _screen_write(client: Any, source: str, table: str, *option_maps: Any) -> _Use:
    had_token = [_stand_ins(client).hide_in_options(options, source, table) for options in option_maps]
    is_certain = source.lower() == FORMAT or any(had_token)
    names_table = bool(table) and source.lower() in ("", "parquet", FORMAT)
    return _Use(is_certain, names_table, writes=is_certain or names_table)


def _screen_sql(client: Any, request: Any) -> _Use:
    if request.sql:  # Spark 3.
        holder, field = request, "sql"
    elif request.input.HasField("with_relations"):
        holder, field = request.input.with_relations.root.sql, "query"
    else:
        holder, field = request.input.sql, "query"
    statement = getattr(holder, field)
    hidden = _sql.hide_tokens(statement, _stand_ins(client), is_recorded=True)
    if hidden != statement:
        setattr(holder, field, hidden)
    is_certain = hidden != statement or _sql.uses_connector(statement) or bool(_SQL_ON_HUB_FILES.search(statement))
    return _Use(is_certain, names_table=True, writes=bool(_WRITING_SQL.search(statement)))
