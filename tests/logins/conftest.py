import pytest

from support.connect import connect_session
from support.parquet import parquet_bytes


@pytest.fixture
def classic(spark, monkeypatch):
    session = spark.newSession()
    monkeypatch.setattr(type(spark), "_instantiatedSession", session)  # The one that the builder finds.
    spark._jvm.SparkSession.setActiveSession(session._jsparkSession)
    yield session
    spark._jvm.SparkSession.setActiveSession(spark._jsparkSession)


@pytest.fixture
def connect(spark):
    with connect_session(spark) as session:
        yield session


@pytest.fixture(params=["classic", "connect"])
def session(request):
    """A new session of each kind."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def private(hub, repo_id):
    """A private dataset with the ids 1 and 2."""
    hub.create_repo(repo_id, private=True)
    hub.put_files(repo_id, {"data/train-0.parquet": parquet_bytes({"id": [1, 2]})})
    return repo_id
