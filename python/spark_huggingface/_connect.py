"""Adds the connector to a Spark Connect session."""

from __future__ import annotations

from collections.abc import Callable, MutableMapping
from typing import Any, TypeVar

from spark_huggingface import _settings
from spark_huggingface._jars import jar_for

T = TypeVar("T")

_LOGIN_SOURCE = "io.github.sparkhf.options.ClientLoginSource"
_STAND_IN_PREFIX = "sent-with-login-"


def add_to_session(spark: Any) -> None:
    """Sends this process's login to the server, after the jar if the server has none."""
    with_jar(spark, lambda: _send_login(spark))


def with_jar(spark: Any, action: Callable[[], T]) -> T:
    """Runs an action that loads one of the connector's sources; again after sending the jar, if the server has none."""
    from pyspark.errors import PySparkException

    try:
        return action()
    except PySparkException as error:
        if "DATA_SOURCE_NOT_FOUND" not in str(error):
            raise
        if not hasattr(type(spark), "addArtifact"):
            raise RuntimeError(
                "A Spark 3.4 client cannot send jars. Start the Spark Connect server with --packages or --jars."
            ) from None
        spark.addArtifact(str(jar_for(spark.version)))
        return action()


def hide_token(spark: Any, options: MutableMapping[str, str]) -> bool:
    """Moves a `token` option to the login, since the server writes whole plans to its event log. False if none."""
    secrets = {name: token for name, token in options.items() if name.lower() == "token" and _is_secret(token)}
    options.update({name: stand_in(spark, token) for name, token in secrets.items()})
    return bool(secrets)


def stand_in(spark: Any, token: str) -> str:
    """A name for the token, which the server understands once it has been sent the login again."""
    tokens = _option_tokens(spark)
    return tokens.setdefault(token, f"{_STAND_IN_PREFIX}{len(tokens)}") if _is_secret(token) else token


def _is_secret(token: str | None) -> bool:
    return str(token or "").lower() not in ("", "true", "false") and not str(token).startswith(_STAND_IN_PREFIX)


def _option_tokens(spark: Any) -> dict[str, str]:
    """The stand-in for each token."""
    tokens: dict[str, str] = vars(spark).setdefault("_huggingface_tokens", {})
    return tokens


def _send_login(spark: Any) -> None:
    variables = _settings.for_server({name: token for token, name in _option_tokens(spark).items()})
    with _settings.no_debug_log():
        _ = spark.read.format(_LOGIN_SOURCE).option("secret_variables", variables).load().schema
