import socket
import time

import pytest

from deployment.launching import IS_SPARK_3, JOBS, published
from support.parquet import parquet_bytes

pytestmark = pytest.mark.skipif(IS_SPARK_3, reason="PySpark 3 comes without the Connect server")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until_serving(server, log):
    while "Spark Connect server started" not in log.read_text():
        assert server.poll() is None, log.read_text()
        time.sleep(0.2)


@pytest.mark.parametrize("jar_on_server", [False, pytest.param(True, marks=pytest.mark.core)])
def test_clients_use_their_own_login_and_it_stays_out_of_the_logs(
    jar_on_server, bare, installed, maven_repository, hub, trip, logged_out, tmp_path
):
    foreign = f"{hub.other_user}/{trip.source.split('/')[1]}"
    hub.create_repo(foreign, private=True)
    hub.put_files(foreign, {"train.parquet": parquet_bytes({"id": [1]})})
    port, log, events = free_port(), tmp_path / "server.log", tmp_path / "events"
    events.mkdir()
    settings = {
        "spark.connect.grpc.binding.port": port,
        "spark.eventLog.enabled": "true",
        "spark.eventLog.compress": "false",
        "spark.eventLog.dir": events,
    }
    arguments = [part for name, value in settings.items() for part in ("--conf", f"{name}={value}")]
    arguments += ["--jars", published(maven_repository)] if jar_on_server else []
    arguments += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]

    with bare.start("spark-submit", *arguments, log=log, HF_TOKEN=hub.other_user_token) as server:
        wait_until_serving(server, log)
        job = (JOBS / "connect_client.py", f"sc://127.0.0.1:{port}", *trip.arguments, foreign)
        printed = installed.run("python", *job, HF_TOKEN=hub.token)

    assert "rows as loaded, and now: 1 2" in printed
    assert "rows in a bucket: 3" in printed
    assert "rows after that session: 3" in printed
    assert "rows in SQL: 800" in printed
    assert "rows with a token in SQL: True" in printed
    assert "rows in the catalog: 800" in printed
    assert hub.other_user_token not in {request.token for request in hub.traffic.log}
    trip.check()
    trip.check("-by-option")
    recorded = "".join(file.read_text() for file in events.rglob("events_*") if file.suffix != ".crc")
    assert "SparkListenerJobStart" in recorded
    assert hub.token not in recorded + log.read_text() + printed
