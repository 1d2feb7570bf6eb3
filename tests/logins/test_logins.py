"""Whose login a job uses."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import huggingface_hub
import pytest

import spark_huggingface
from localhub import LocalHub
from spark_huggingface._connect import state_of
from spark_huggingface._stand_ins import StandIns
from support.connect import connect_session
from support.errors import short_error
from support.parquet import parquet_bytes
from support.reading import column, read

CATALOG = "io.github.sparkhf.HuggingFaceCatalog"

# Joins the driver and the session of the tests, and loads a dataset for each line that it is given.
OTHER_PROCESS = """
import sys
if sys.argv[1] == "True":
    import spark_huggingface
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

SparkContext._ensure_initialized()
jvm = SparkContext._jvm
shared = jvm.SparkSession.getDefaultSession().get()
java_context = jvm.JavaSparkContext(shared.sparkContext())
spark = SparkSession(SparkContext(jsc=java_context, conf=SparkConf(_jconf=java_context.getConf())), shared)
for line in sys.stdin:
    print(spark.read.format("huggingface").load(line.strip()).columns, flush=True)
"""


def tokens_used(hub, action):
    hub.traffic.log.clear()
    action()
    return {request.token for request in hub.traffic.select("api")}


@pytest.fixture
def mirror():
    with LocalHub() as second:
        yield second


@pytest.mark.parametrize("has_package", [True, False])
def test_processes_that_share_a_session_each_keep_their_login(spark, hub, mirror, repo_id, has_package, monkeypatch):
    """Without the package, a process has the login that the JVM was started with."""
    for each in (hub, mirror):
        each.put_files(repo_id, {"train.parquet": parquet_bytes({"id": [1]})})
    others_hub, others_token = (mirror, hub.other_user_token) if has_package else (hub, hub.token)
    monkeypatch.setenv("HF_TOKEN", hub.read_token)
    gateway = spark.sparkContext._gateway.gateway_parameters
    variables = {
        "PYSPARK_GATEWAY_PORT": str(gateway.port),
        "PYSPARK_GATEWAY_SECRET": gateway.auth_token,
        "PYTHONPATH": str(Path(spark_huggingface.__file__).parents[1]),
        "SPARK_HF_AUTOLOAD": "0",
        "HF_TOKEN": hub.other_user_token,
        "HF_ENDPOINT": mirror.endpoint,
    }
    command = [sys.executable, "-c", OTHER_PROCESS, str(has_package)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as other:

        def load_there():
            print(repo_id, file=other.stdin, flush=True)
            assert other.stdout.readline() == "['id']\n"

        for _ in range(2):
            assert tokens_used(hub, lambda: read(spark, repo_id)) == {hub.read_token}
            assert tokens_used(others_hub, load_there) == {others_token}
        other.stdin.close()


def test_each_load_asks_huggingface_hub_for_the_token(session, hub, private, monkeypatch):
    for token in (hub.read_token, hub.token):
        monkeypatch.setattr(huggingface_hub, "get_token", lambda token=token: token)
        assert tokens_used(hub, lambda: read(session, private)) == {token}


@pytest.mark.parametrize(("variables", "is_imported"), [({}, False), ({"HF_PROFILE": "work"}, True)])
def test_huggingface_hub_is_imported_only_if_it_could_give_another_token(variables, is_imported):
    code = "import sys; from spark_huggingface import _login; print(_login._token(), 'huggingface_hub' in sys.modules)"
    variables = {"HF_TOKEN": "hf_plain", "PYTHONPATH": str(Path(spark_huggingface.__file__).parents[1]), **variables}
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables, text=True)
    assert printed.split() == ["None" if is_imported else "hf_plain", str(is_imported)]


def test_scalas_login_belongs_to_its_session(spark, classic, hub, private, monkeypatch):
    """The JVM takes this process for one without the package, so it does not ask for Python's login."""
    monkeypatch.delitem(spark.sparkContext._gateway.gateway_property.pool.dict, "spark_huggingface")
    scala = spark._jvm.io.github.sparkhf.HuggingFace
    scala.login(spark._jsparkSession.newSession(), hub.other_user_token)
    assert tokens_used(hub, lambda: read(classic, private)) == {hub.token}

    scala.login(classic._jsparkSession, hub.read_token)
    assert tokens_used(hub, lambda: read(classic, private)) == {hub.read_token}
    assert hub.read_token not in classic._jsparkSession.conf().getAll().toString()


def test_a_new_thread_has_the_login_too(classic, hub, private, logged_out, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.read_token)
    found = []
    thread = threading.Thread(target=lambda: found.extend(column(read(classic, private))))
    thread.start()
    thread.join()
    assert found == [1, 2]


def test_a_login_that_fails_stops_only_the_calls_that_need_it(session, hub, private, monkeypatch):
    def fail():
        raise OSError("The exchange was refused.")

    monkeypatch.setattr(huggingface_hub, "get_token", fail)

    assert "could not get the token: The exchange was refused." in short_error(lambda: read(session, private))
    assert read(session, private, token=hub.token).columns == ["id"]


def test_without_huggingface_hub_the_stored_login_is_read(session, hub, private, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert tokens_used(hub, lambda: read(session, private)) == {hub.token}

    (tmp_path / "stored_tokens").write_text(f"[oauth-work]\nhf_token = {hub.read_token}\n")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_PROFILE", "work")
    assert tokens_used(hub, lambda: read(session, private)) == {hub.read_token}


def test_a_connect_session_gains_nothing_from_the_settings_of_another(spark, connect, hub, private, monkeypatch):
    connect.conf.set("spark.sql.catalog.hf", CATALOG)
    connect.conf.set("spark.sql.catalog.hf.token", hub.token)
    assert connect.table(f"hf.`{private}`").columns == ["id"]
    [stand_in] = state_of(connect.client).tokens  # The event log shows it.
    monkeypatch.setattr(huggingface_hub, "get_token", lambda: None)

    with connect_session(spark) as other:
        other.conf.set("spark.sql.catalog.hf", CATALOG)
        other.conf.set("spark.sql.catalog.hf.token", stand_in)
        assert "[HF_BAD_LOGIN]" in short_error(lambda: other.table(f"hf.`{private}`").columns)
        assert "[HF_DATASET_NOT_FOUND]" in short_error(lambda: read(other, private))


def test_each_way_to_write_tells_the_user_one_line(session, new_id, caplog):
    saved, table = new_id(), new_id()
    session.conf.set("spark.sql.catalog.hf", CATALOG)
    session.range(1).write.format("huggingface").save(saved)
    session.range(2).writeTo(f"hf.`{table}`").create()
    session.sql(f"INSERT INTO hf.`{table}` SELECT * FROM range(3)")

    told = [record.message for record in caplog.records if record.name == "spark_huggingface"]
    assert [line.split()[:2] for line in told] == [["Wrote", "1"], ["Wrote", "2"], ["Wrote", "3"]]


def test_jobs_in_other_formats_never_ask_for_the_login_and_keep_their_tokens(session, monkeypatch, tmp_path):
    asked, replaced = [], []
    monkeypatch.setattr(StandIns, "replace", replaced.append)
    monkeypatch.setattr(huggingface_hub, "get_token", lambda: asked.append(True))
    session.conf.set("spark.sql.catalog.other", "com.example.Catalog")
    session.conf.set("spark.sql.catalog.other.token", "hf_theirs")
    session.range(2).write.format("parquet").option("token", "hf_theirs").save(str(tmp_path / "rows"))

    assert session.read.format("parquet").option("token", "hf_theirs").load(str(tmp_path / "rows")).count() == 2
    assert session.sql("SELECT 'hf_theirs' AS token").first().token == "hf_theirs"
    assert not asked and not replaced


def test_other_formats_work_when_pyspark_is_not_as_the_hooks_expect(connect, monkeypatch, tmp_path):
    def renamed(*_):
        raise AttributeError("_format")

    for screen in ("_screen_read", "_screen_command", "_stand_ins"):
        monkeypatch.setattr(spark_huggingface._connect_hooks, screen, renamed)
    connect.conf.set("spark.sql.shuffle.partitions", "1")
    connect.range(2).write.format("parquet").save(str(tmp_path / "rows"))

    assert connect.read.format("parquet").load(str(tmp_path / "rows")).count() == 2
