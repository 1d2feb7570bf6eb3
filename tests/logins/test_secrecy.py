"""No way of giving a token puts it in a plan or in the event log, from which the SQL tab is drawn too."""

import contextlib
import io

import pytest
from pyspark.sql import SparkSession

from support.errors import short_error
from support.official import load_rows
from support.reading import column, read

CATALOG = "io.github.sparkhf.HuggingFaceCatalog"


@pytest.fixture
def recorded(spark, tmp_path):
    """Writes Spark's event log during the test, and gives a function that ends it and returns its text."""
    jvm, context, folder = spark._jvm, spark._jsc.sc(), tmp_path / "events"
    folder.mkdir()
    settings = context.getConf().set("spark.eventLog.compress", "false").set("spark.eventLog.rolling.enabled", "false")
    place = jvm.java.net.URI(folder.as_uri())
    log = jvm.org.apache.spark.scheduler.EventLoggingListener(
        "tests", jvm.scala.Option.empty(), place, settings, context.hadoopConfiguration()
    )
    log.start()
    context.addSparkListener(log)

    def finish():
        context.listenerBus().waitUntilEmpty(60_000)
        context.removeSparkListener(log)
        log.stop()
        text = (folder / "tests").read_text()
        assert "SparkListenerJobStart" in text
        return text

    yield finish
    context.removeSparkListener(log)


def plan_of(df):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        df.explain(True)
    return printed.getvalue()


def test_a_token_in_options_works_and_is_never_recorded(session, hub, private, new_id, logged_out, recorded, tmp_path):
    token, saved, streamed, created, by_sql = hub.token, new_id(), new_id(), new_id(), new_id()
    session.conf.set("spark.sql.ui.explainMode", "extended")
    df = read(session, private, token=token)
    df.write.format("huggingface").option("TOKEN", token).save(saved)
    view = session.sql(f"CREATE TEMPORARY VIEW v USING huggingface OPTIONS (path '{private}', token '{token}')")
    stream = session.readStream.load(private, format="huggingface", token=token)
    writer = stream.writeStream.format("huggingface").options(token=token, checkpointLocation=str(tmp_path / "state"))
    writer.trigger(availableNow=True).start(streamed).awaitTermination()
    session.conf.set("spark.sql.catalog.hf", CATALOG)
    session.table("v").writeTo(f"hf.`{created}`").option("token", token).tableProperty("token", token).create()
    table = session.sql(f"CREATE TABLE hf.`{by_sql}` TBLPROPERTIES ('token' = '{token}') AS SELECT * FROM v")

    assert token not in "".join(map(plan_of, (df, view, table))) + recorded()
    for target in (saved, streamed, created, by_sql):
        assert load_rows(target, token=token) == [{"id": 1}, {"id": 2}]


def test_a_token_for_hf_paths_works_and_is_never_recorded(session, hub, private, bucket_id, logged_out, recorded):
    session.conf.set("spark.sql.ui.explainMode", "extended")
    df = session.read.option("token", hub.token).parquet(f"hf://datasets/{private}/data")
    df.write.option("TOKEN", hub.token).json(f"hf://buckets/{bucket_id}/out")

    assert column(session.read.option("token", hub.token).json(f"hf://buckets/{bucket_id}/out")) == [1, 2]
    settings = str(session.sql("SET").collect())
    assert hub.token not in plan_of(df) + settings + recorded()


@pytest.mark.parametrize("way", ["conf", "sql", "builder"])
def test_a_catalogs_token_works_and_is_never_recorded(session, hub, private, logged_out, recorded, way):
    settings = {"spark.sql.catalog.hf.token": hub.token, "spark.sql.catalog.hf": CATALOG}
    for key, value in settings.items():
        if way == "conf":
            session.conf.set(key, value)
        elif way == "sql":
            session.sql(f"SET {key} = {value}").collect()
        elif isinstance(session, SparkSession):
            assert SparkSession.builder.config(key, value).getOrCreate().conf.get(key) == session.conf.get(key)
        else:
            type(session).builder.config(key, value)._apply_options(session)
    session.range(1).collect()
    df = session.table(f"hf.`{private}`")

    assert column(df) == [1, 2]
    assert hub.token not in plan_of(df) + recorded()


def test_a_catalogs_token_that_scala_set_in_a_running_session_is_refused_and_removed(classic, hub, private, logged_out):
    scala = classic._jsparkSession
    scala.conf().set("spark.sql.catalog.hf", CATALOG)
    scala.conf().set("spark.sql.catalog.hf.token", hub.token)

    for _ in range(2):
        message = short_error(lambda: classic.table(f"hf.`{private}`"))
        assert "[HF_TOKEN_EXPOSED]" in message and "HuggingFace.login" in message
    assert hub.token not in classic.conf.get("spark.sql.catalog.hf.token")


def test_a_token_for_create_table_is_never_recorded(session, hub, repo_id, logged_out, recorded):
    session.conf.set("spark.sql.catalog.hf", CATALOG)
    schema = session.range(1).schema
    session.catalog.createTable(
        f"hf.`{repo_id}`", source="huggingface", schema=schema, token=hub.token, private="false"
    )
    session.range(1).collect()

    assert repo_id in hub.repos
    assert hub.token not in recorded()


def test_a_token_in_scalas_sql_is_not_in_the_plan(classic, hub, repo_id, logged_out, recorded):
    classic.conf.set("spark.sql.ui.explainMode", "extended")
    classic.conf.set("spark.sql.catalog.hf", CATALOG)
    result = classic._jsparkSession.sql(f"CREATE TABLE hf.`{repo_id}` OPTIONS (token '{hub.token}') AS SELECT 1 AS id")

    assert hub.token not in result.queryExecution().toString() + recorded()
    assert load_rows(repo_id, token=hub.token) == [{"id": 1}]


def test_a_connect_client_without_the_package_is_refused_until_it_follows_the_advice(connect, hub, private, recorded):
    def load():  # The package knows the source only by its short name.
        return connect.read.load(private, format="io.github.sparkhf.HuggingFaceSource", token=hub.token)

    message = short_error(lambda: load().schema)
    assert "[HF_TOKEN_EXPOSED]" in message
    connect.conf.set("spark.sql.redaction.string.regex", message.splitlines()[0].split(" to ")[-1].removesuffix("."))

    assert column(load()) == [1, 2]
    assert hub.token not in recorded()


def test_a_token_in_a_parameter_is_refused_before_it_is_sent_to_spark_connect(connect, hub, private):
    statement = f"CREATE TEMPORARY VIEW v USING huggingface OPTIONS (path '{private}', token :secret)"
    assert "[HF_TOKEN_EXPOSED]" in short_error(lambda: connect.sql(statement, {"secret": hub.token}))
