from datetime import datetime, timezone

import pytest

from support.official import push
from support.parquet import parquet_bytes
from support.reading import read

CATALOG = "io.github.sparkhf.HuggingFaceCatalog"


def put(hub, repo_id, ids, **options):
    return hub.put_files(repo_id, {"data/train-0.parquet": parquet_bytes({"id": ids})}, **options)


@pytest.fixture(scope="module")
def glue():
    repo_id = "nyu-mll/glue.v1"
    push(repo_id, {"id": [1, 2]})
    push(repo_id, {"id": [3]}, split="test")
    push(repo_id, {"text": ["a"]}, "en-1.0", split="dev")
    return "hf.`nyu-mll`.`glue.v1`"


@pytest.mark.core
def test_a_name_gives_the_default_train_split_or_the_config_and_split_it_spells(sql, glue):
    assert sql(f"SELECT * FROM {glue}") == [(1,), (2,)]
    assert sql(f"SELECT id, _metadata.split FROM {glue}.default.test") == [(3, "test")]
    assert sql(f"SELECT * FROM {glue}.`en-1.0`.dev") == [("a",)]
    assert sql("SELECT * FROM hf.`nyu-mll/glue.v1`.default.test") == [(3,)]


def test_show_and_describe(sql, glue, hub):
    assert [row[1] for row in sql("SHOW TABLES IN hf.`nyu-mll`")] == ["glue.v1"]
    splits = {(namespace.split("`glue.v1`.")[1], name) for namespace, name, _ in sql(f"SHOW TABLES IN {glue}")}
    assert splits == {("default", "train"), ("default", "test"), ("`en-1.0`", "dev")}
    assert [row[1] for row in sql(f"SHOW TABLES IN {glue}.`en-1.0`")] == ["dev"]
    assert len(sql(f"SHOW NAMESPACES IN {glue}")) == 2
    assert sql(f"DESCRIBE {glue}")[0][:2] == ("id", "bigint")
    assert ("revision", hub.head("nyu-mll/glue.v1")) in sql(f"SHOW TBLPROPERTIES {glue}")
    assert hub.head("nyu-mll/glue.v1") in str(sql(f"DESCRIBE EXTENDED {glue}"))


def test_use_shortens_names(spark, glue):
    session = spark.newSession()
    session.conf.set("spark.sql.catalog.hf", CATALOG)
    session.sql(f"USE {glue}.default")
    assert session.table("test").first().id == 3


@pytest.mark.parametrize("name", ["hf.user.absent", "{}.default.absent", "{}.absent.train", "hf.user.`a?b`"])
def test_what_is_absent_is_a_missing_table_to_spark(sql, glue, name):
    with pytest.raises(Exception, match=r"TABLE_OR_VIEW_NOT_FOUND|Table or view not found"):
        sql(f"SELECT * FROM {name.format(glue)}")


def test_a_config_without_its_split_is_refused(sql, glue):
    with pytest.raises(Exception, match="could name a config or a split"):
        sql(f"SELECT * FROM {glue}.test")


def test_a_dataset_without_a_default_config_needs_the_long_name(sql, repo_id, table):
    push(repo_id, {"id": [1]}, "en")
    push(repo_id, {"id": [2]}, "fr")
    for statement in ("SELECT * FROM {}", "INSERT INTO {} VALUES (1)"):
        with pytest.raises(Exception, match=r"owner.name.config.split, with one of: 'en', 'fr'"):
            sql(statement.format(table))


def test_a_read_option_is_refused_and_not_ignored(sql, spark, glue):
    with pytest.raises(Exception, match="takes no option 'split'"):
        spark.read.option("split", "test").table(glue).collect()


@pytest.mark.core
def test_version_as_of_takes_a_commit_a_branch_or_a_tag(sql, hub, repo_id, table):
    first = put(hub, repo_id, [1])
    hub.create_tag(repo_id, "v1")
    put(hub, repo_id, [2], revision="feature/x")
    put(hub, repo_id, [3])
    for version, expected in [(first, 1), ("v1", 1), ("feature/x", 2), ("main", 3)]:
        assert sql(f"SELECT * FROM {table} VERSION AS OF '{version}'") == [(expected,)]
    with pytest.raises(Exception, match=r"no such branch.*'v1'"):
        sql(f"SELECT * FROM {table} VERSION AS OF 'v2'")


def test_timestamp_as_of_takes_the_last_commit_by_then(sql, hub, repo_id, table):
    hub.settings.commits_page_size = 2
    for day in range(1, 6):
        put(hub, repo_id, [day], date=datetime(2024, 3, day, 12, tzinfo=timezone.utc))
    for time, expected in [("2024-03-01 12:00:00", 1), ("2024-03-03 11:59:59", 2), ("2030-01-01", 5)]:
        assert sql(f"SELECT * FROM {table} TIMESTAMP AS OF '{time}'") == [(expected,)]
    with pytest.raises(Exception, match="history starts at 2024-03-01T12:00:00Z"):
        sql(f"SELECT * FROM {table} TIMESTAMP AS OF '2024-03-01'")


def test_a_query_costs_no_more_requests_than_load_and_sees_each_new_commit(sql, spark, hub, repo_id, table):
    push(repo_id, {"id": [1, 2]}, num_shards=2)
    hub.traffic.clear()
    read(spark, repo_id).collect()
    by_load = hub.traffic.by_route()

    hub.traffic.clear()
    assert sql(f"SELECT * FROM {table}") == [(1,), (2,)]
    assert not hub.traffic.by_route() - by_load

    hub.traffic.clear()
    sql(f"SELECT * FROM {table} a JOIN {table} b USING (id)")
    assert hub.traffic.rationed_requests() == 1

    push(repo_id, {"id": [7]})
    assert sql(f"SELECT * FROM {table}") == [(7,)]


def test_a_cached_table_serves_until_it_is_written(sql, hub, repo_id, table):
    put(hub, repo_id, [1])
    sql(f"CACHE TABLE {table}")
    assert "InMemory" in sql(f"EXPLAIN SELECT * FROM {table}")[0][0]
    sql(f"INSERT OVERWRITE {table} VALUES (2)")
    assert sql(f"SELECT * FROM {table}") == [(2,)]
    sql("CLEAR CACHE")


@pytest.mark.parametrize("by_sql", [False, True])
def test_the_catalogs_token_is_used_and_leaves_the_settings_that_jobs_record(spark, hub, repo_id, logged_out, by_sql):
    hub.create_repo(repo_id, private=True)
    put(hub, repo_id, [1])
    session = spark.newSession()
    session.conf.set("spark.sql.catalog.hf", CATALOG)
    session.conf.set("spark.sql.catalog.hf.endpoint", hub.endpoint)
    if by_sql:
        session.sql(f"SET spark.sql.catalog.hf.token={hub.read_token}")
    else:
        session.conf.set("spark.sql.catalog.hf.token", hub.read_token)
        assert hub.read_token not in session.conf.get("spark.sql.catalog.hf.token")
    for _ in range(2):
        frame = session.sql(f"SELECT * FROM hf.`{repo_id}`")
        assert hub.read_token not in session.conf.get("spark.sql.catalog.hf.token")
        assert frame.first().id == 1
        assert hub.read_token not in frame._jdf.queryExecution().toString()


@pytest.mark.parametrize(
    ("option", "message"), [("token", "invalid, expired or revoked"), ("tokn", "Unknown option 'tokn' for the catalog")]
)
def test_a_bad_setting_is_not_mistaken_for_a_missing_table(spark, option, message):
    session = spark.newSession()
    session.conf.set("spark.sql.catalog.hf", CATALOG)
    session.conf.set(f"spark.sql.catalog.hf.{option}", "hf_wrong")
    with pytest.raises(Exception, match=message):
        session.sql("SELECT * FROM hf.user.any")


def test_a_temporary_view_reads_and_points_writers_to_the_catalog(sql, hub, repo_id):
    put(hub, repo_id, [1])
    sql(f"CREATE OR REPLACE TEMP VIEW hub_view USING huggingface OPTIONS (path '{repo_id}')")
    assert sql("SELECT * FROM hub_view") == [(1,)]
    for verb in ("INTO", "OVERWRITE"):
        with pytest.raises(Exception, match=CATALOG):
            sql(f"INSERT {verb} hub_view VALUES (2)")


@pytest.mark.parametrize(
    "clauses",
    [
        "USING huggingface OPTIONS (path '{}')",
        "(id BIGINT) USING huggingface OPTIONS (path '{}')",
        "USING huggingface LOCATION 'hf://datasets/{}'",
        "USING huggingface OPTIONS (path '{}') AS SELECT 1L AS id",
        "USING huggingface AS SELECT 1L AS id",
    ],
)
def test_a_table_in_sparks_own_catalog_points_to_ours(sql, spark, hub, repo_id, clauses):
    if spark.version < "3.5" and "AS SELECT" in clauses:
        pytest.skip("Spark refuses this itself, without asking the source")
    head = put(hub, repo_id, [1])
    try:
        with pytest.raises(Exception, match=CATALOG):
            sql(f"CREATE TABLE session_table {clauses.format(repo_id)}")
            sql("SELECT * FROM session_table")
    finally:
        sql("DROP TABLE IF EXISTS session_table")
    assert hub.head(repo_id) == head


def test_the_catalogs_methods_see_a_login_made_after_spark_started(spark, sql, hub, repo_id, logged_out, monkeypatch):
    hub.create_repo(repo_id, private=True)
    put(hub, repo_id, [1])
    assert not spark.catalog.tableExists(f"hf.`{repo_id}`")
    monkeypatch.setenv("HF_TOKEN", hub.read_token)
    assert spark.catalog.tableExists(f"hf.`{repo_id}`")
