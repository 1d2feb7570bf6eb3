import pytest


@pytest.fixture(scope="session")
def sql(spark):
    """Runs a statement in a session that has the catalog `hf`, and gives its rows as tuples."""
    spark.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
    return lambda statement: [tuple(row) for row in spark.sql(statement).collect()]


@pytest.fixture
def table(repo_id):
    """The name of `repo_id` in the catalog."""
    owner, name = repo_id.split("/")
    return f"hf.{owner}.`{name}`"
