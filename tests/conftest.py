"""Fixtures for all end-to-end tests. Nothing they start can reach beyond loopback."""

import itertools
import os
import random
import sys
import tempfile
from pathlib import Path

import pytest

from localhub import LocalHub
from localhub.environment import point_clients_at

# huggingface_hub reads its endpoint once, on import, so the Hub starts before any test is collected.
_hub = LocalHub()
_home = tempfile.TemporaryDirectory(prefix="hf-home-", ignore_cleanup_errors=True)
point_clients_at(_hub, Path(_home.name))
os.environ["PYSPARK_PYTHON"] = sys.executable
_names = itertools.count(1)


def pytest_unconfigure():
    _hub.close()
    _home.cleanup()


@pytest.fixture(scope="session")
def hub():
    """The local Hub. Its repos last for the session; all else is reset around each test."""
    return _hub


@pytest.fixture(autouse=True)
def _reset_hub():
    _hub.reset()
    yield
    _hub.reset()


@pytest.fixture(autouse=True)
def cold_cache(request, monkeypatch):
    """Empties the download cache before a test and whenever it clears the traffic, so that counts and faults are real.

    A module that tests the cache overrides this fixture.
    """
    if "spark" in request.fixturenames:
        cache = request.getfixturevalue("spark")._jvm.io.github.sparkhf.store.cache.LocalCache
        clear_traffic = _hub.traffic.clear

        def clear_both():
            cache.clear()
            clear_traffic()

        cache.clear()
        monkeypatch.setattr(_hub.traffic, "clear", clear_both)


@pytest.fixture(scope="session")
def new_id():
    """Makes ids that no repo or bucket has yet."""
    return lambda: f"{_hub.user}/data-{next(_names)}"


@pytest.fixture
def repo_id(new_id):
    return new_id()


@pytest.fixture
def bucket_id(new_id):
    return new_id()


@pytest.fixture
def noise(request):
    """Bytes that no other test has uploaded."""
    return random.Random(request.node.name).randbytes


@pytest.fixture
def logged_out():
    """Removes the stored login, with which every client starts."""
    token_file = Path(_home.name) / "token"
    token_file.unlink()
    yield
    token_file.write_text(_hub.token)


@pytest.fixture
def scale_time(spark):
    """Sets factors on the connector's `timeouts` and on its `pauses` between tries, until the test ends."""
    system = spark._jvm.System
    before = {name: system.getProperty(name, "1") for name in ("sparkhf.timeoutScale", "sparkhf.pauseScale")}

    def scale(timeouts=None, pauses=None):
        for name, factor in zip(before, (timeouts, pauses), strict=True):
            system.setProperty(name, str(factor or before[name]))

    yield scale
    scale()


@pytest.fixture
def impatient(scale_time):
    """Makes the connector replace a stalled connection in a tenth of the usual time."""
    scale_time(timeouts=0.1)


@pytest.fixture
def hasty(scale_time):
    """Makes the ten minutes for which the connector waits out failures pass in half a second."""
    scale_time(pauses=0.001)


@pytest.fixture
def spark_log(spark):
    """Gives what the driver's JVM has logged during the test."""
    log4j, text = spark._jvm.org.apache.logging.log4j, spark._jvm.java.io.StringWriter()
    appender = log4j.core.appender.WriterAppender.createAppender(None, None, text, "lines", False, True)
    appender.start()
    logger = log4j.LogManager.getRootLogger()
    logger.addAppender(appender)
    yield lambda: text.toString()
    logger.removeAppender(appender)


@pytest.fixture
def api():
    from huggingface_hub import HfApi

    return HfApi()


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    import spark_huggingface  # noqa: F401

    session = (
        SparkSession.builder.master("local[2]")
        .appName("tests")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        # Tests are short, so the optimizing compiler would only take a core from them.
        .config(
            "spark.driver.extraJavaOptions", "-Duser.timezone=UTC -XX:TieredStopAtLevel=1 -Dsparkhf.pauseScale=0.02"
        )
        .getOrCreate()
    )
    yield session
    session.stop()
