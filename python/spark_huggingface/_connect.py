"""Adds the connector to a Spark Connect session. A session is known by its client, which it has for itself."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from spark_huggingface import _logging, _login
from spark_huggingface._jars import jar_for

T = TypeVar("T")

# Takes a login as `_login.SOURCE` does, and also tells the server's Hadoop about hf://.
_REGISTERING_SOURCE = "io.github.sparkhf.filesystem.RegistrationCall"


@dataclass(repr=False)
class SessionState:
    # The token for each stand-in.
    tokens: dict[str, str] = field(default_factory=dict)
    # Nothing until the session has turned to the Hub.
    sent_login: str | None = None


def state_of(client: Any) -> SessionState:
    state: SessionState = vars(client).setdefault("_huggingface", SessionState())
    return state


def send_login(client: Any) -> None:
    """Sends this process's login if it has changed, after the jar if the server has none."""
    # The server runs foreachBatch in a process of its own, which joins the user's session but has the server's login.
    if "SPARK_CONNECT_LOCAL_URL" in os.environ:
        return
    state = state_of(client)
    login = _login.describe(state.tokens, is_remote=True)
    if login != state.sent_login:
        with _logging.no_debug_log():
            with_jar(client, lambda: _call(client, _REGISTERING_SOURCE, secret_login=login))
        state.sent_login = login


def show_notices(client: Any) -> None:
    """Shows what the session's writes have told the user since the last time."""
    for line in _call(client, _login.SOURCE)["notices"].splitlines():
        _logging.show(line)


def with_jar(client: Any, action: Callable[[], T]) -> T:
    """Runs an action that loads one of the connector's sources; again after sending the jar, if the server has none."""
    from pyspark.errors import PySparkException

    try:
        return action()
    except PySparkException as error:
        if "DATA_SOURCE_NOT_FOUND" not in str(error):
            raise
        if not hasattr(client, "add_artifacts"):
            raise RuntimeError(
                "A Spark 3.4 client cannot send jars. Start the Spark Connect server with --packages or --jars."
            ) from None
        jar = jar_for(client._analyze(method="spark_version").spark_version)
        client.add_artifacts(str(jar), pyfile=False, archive=False, file=False)
        return action()


def _call(client: Any, source: str, **options: str) -> Any:
    """Calls the JVM's `ClientCalls`."""
    from pyspark.sql.connect.proto import Plan

    plan = Plan()
    plan.root.read.data_source.format = source
    plan.root.read.data_source.options.update(options)
    return client.schema(plan)[0].metadata
