import contextlib
import uuid

import datasets
import pytest


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The cache of `datasets`, empty for each test."""
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def jobs_of(spark):
    """Runs a function, and returns its result and the number of Spark jobs that it started."""
    context = spark.sparkContext

    def run(action):
        group = uuid.uuid4().hex
        context.setLocalProperty("spark.jobGroup.id", group)
        try:
            result = action()
        finally:
            context.setLocalProperty("spark.jobGroup.id", None)
        context._jsc.sc().listenerBus().waitUntilEmpty()
        return result, len(context.statusTracker().getJobIdsForGroup(group))

    return run


@pytest.fixture
def setting(spark):
    @contextlib.contextmanager
    def changed(name, value):
        before = spark.conf.get(name)
        spark.conf.set(name, value)
        try:
            yield
        finally:
            spark.conf.set(name, before)

    return changed
