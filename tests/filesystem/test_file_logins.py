"""Whose login `hf://` paths use, and where it shows."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from deployment.launching import SPARK_HOME
from support.connect import connect_session
from support.hadoop import values
from support.parquet import parquet_bytes
from support.reading import failure
from support.waiting import all_cores_busy, eventually, running_jobs


def test_each_read_takes_the_login_of_its_moment_and_keeps_it(spark, files, hub, repo_id, repo, monkeypatch):
    hub.create_repo(repo_id, private=True)
    hub.put_files(repo_id, {"a.txt": "a"})
    mine = spark.read.text(repo)
    assert files.read(f"{repo}/a.txt") == b"a"

    monkeypatch.setenv("HF_TOKEN", hub.other_user_token)

    assert failure(lambda: spark.read.text(repo)).startswith("[HF_DATASET_NOT_FOUND]")
    assert failure(lambda: files.read(f"{repo}/a.txt")).startswith("[HF_DATASET_NOT_FOUND]")
    assert values(mine) == ["a"]


def test_an_instance_in_hadoops_cache_holds_no_login(spark, files, hub, repo_id, repo, monkeypatch):
    hub.create_repo(repo_id, private=True)
    hadoop, path = spark._jvm.org.apache.hadoop, files.path(repo)
    conf = hadoop.conf.Configuration()
    conf.set("fs.hf.impl", "io.github.sparkhf.HuggingFaceFileSystem")
    cached = path.getFileSystem(conf)
    assert cached.exists(path)

    monkeypatch.setenv("HF_TOKEN", hub.other_user_token)

    assert failure(lambda: cached.exists(path)).startswith("[HF_DATASET_NOT_FOUND]")
    cached.close()


def test_another_librarys_file_system_stays(spark):
    conf, register = spark._jsc.hadoopConfiguration(), spark._jvm.io.github.sparkhf.filesystem.Registration.register
    ours = conf.get("fs.hf.impl")
    conf.set("fs.hf.impl", "org.example.OtherFileSystem")
    try:
        register(spark._jsc.sc())
        assert conf.get("fs.hf.impl") == "org.example.OtherFileSystem"
    finally:
        conf.set("fs.hf.impl", ours)


def test_a_service_file_in_a_jar_that_came_with_packages_keeps_the_scheme(spark, tmp_path):
    source, services = tmp_path / "Other.java", tmp_path / "META-INF" / "services"
    source.write_text(
        'public class Other extends org.apache.hadoop.fs.FilterFileSystem { public String getScheme() {return "hf";} }'
    )
    hadoop = next((SPARK_HOME / "jars").glob("hadoop-client-api-*"))
    subprocess.run(["javac", "-proc:none", "-cp", hadoop, source], check=True)
    services.mkdir(parents=True)
    (services / "org.apache.hadoop.fs.FileSystem").write_text("# A comment\r\nMissing\r\nOther\r\n")
    jvm, conf = spark._jvm, spark._jsc.hadoopConfiguration()
    ours, loader = conf.get("fs.hf.impl"), conf.getClassLoader()
    urls = spark.sparkContext._gateway.new_array(jvm.java.net.URL, 1)
    urls[0] = jvm.java.net.URL(f"{tmp_path.as_uri()}/")
    conf.unset("fs.hf.impl")
    conf.setClassLoader(jvm.java.net.URLClassLoader(urls, loader))
    try:
        jvm.io.github.sparkhf.filesystem.Registration.register(spark._jsc.sc())
        assert jvm.org.apache.hadoop.fs.FileSystem.getFileSystemClass("hf", conf).getName() == "Other"
    finally:
        conf.set("fs.hf.impl", ours)
        conf.setClassLoader(loader)


def test_a_connect_client_brings_its_login_and_keeps_its_commit(spark, hub, repo_id, repo, bucket):
    hub.create_repo(repo_id, private=True)
    hub.put_files(repo_id, {"a.txt": "old"})
    with connect_session(spark) as session:
        df = session.read.text(repo)
        hub.put_files(repo_id, {"a.txt": "newer"})
        df.where("value != ''").write.text(f"{bucket}/out")

        assert values(session.sql(f"SELECT * FROM text.`{bucket}/out`")) == ["old"]
        assert values(session.read.text(repo)) == ["newer"]


@pytest.mark.core
@pytest.mark.parametrize("share_a_session", [False, True])
def test_loads_that_wait_for_one_footer_each_read_it_with_their_own_login(spark, hub, repo_id, repo, share_a_session):
    hub.create_repo(repo_id, gated=True)
    hub.put_files(repo_id, {"a.parquet": parquet_bytes({"id": [1]})})

    def load(token):
        session = spark if share_a_session else spark.newSession()
        return session.read.option("token", token).parquet(f"{repo}/a.parquet")

    with ThreadPoolExecutor(6) as pool, all_cores_busy(spark):
        allowed = [pool.submit(load, hub.token) for _ in range(3)]
        refused = [pool.submit(failure, lambda: load(hub.other_user_token)) for _ in range(3)]
        eventually(lambda: running_jobs(spark) == 7)

    assert [each.result().columns for each in allowed] == [["id"]] * 3
    assert all("[HF_GATED]" in each.result() for each in refused)
