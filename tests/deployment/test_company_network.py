import io
import subprocess
from contextlib import ExitStack, closing
from urllib.parse import quote, urlsplit

import pyarrow.parquet as pq

from deployment.launching import JOBS, published
from deployment.proxy import PASSWORD, USER, Proxy
from deployment.round_trip import RoundTrip
from localhub import LocalHub


def self_signed(folder, name):
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return {"certificate": certificate, "key": key}


def trust_store_options(folder, certificate):
    store = folder / "trusted.jks"
    keytool = "keytool -importcert -noprompt -storetype JKS -storepass changeit"
    subprocess.run([*keytool.split(), "-file", certificate, "-keystore", store], check=True, capture_output=True)
    return f"-Djavax.net.ssl.trustStore={store}"


def test_mirrors_are_reached_over_tls_through_proxies(installed, maven_repository, tmp_path):
    company = self_signed(tmp_path, "company")
    with ExitStack() as stack:
        mirror, second_mirror = (stack.enter_context(LocalHub(**company)) for _ in range(2))
        untrusted = stack.enter_context(LocalHub(**self_signed(tmp_path, "unknown")))
        proxy, jvm_proxy = (stack.enter_context(closing(Proxy(wants_password=wants))) for wants in (True, False))
        trip = RoundTrip(mirror, "user/source", "user/target")
        RoundTrip(second_mirror, *trip.arguments)
        ports = {origin: urlsplit(url).port for origin, url in mirror.urls.items()}
        jar = published(maven_repository)

        output = installed.run(
            "spark-submit",
            *("--jars", jar, "--driver-java-options", trust_store_options(tmp_path, company["certificate"])),
            *(JOBS / "company_network.py", *trip.arguments, second_mirror.endpoint, untrusted.endpoint, jvm_proxy.port),
            HF_ENDPOINT=mirror.endpoint,
            HF_HUB_DISABLE_XET=None,
            HTTPS_PROXY=f"http://{USER}:{quote(PASSWORD)}@127.0.0.1:{proxy.port}",
            NO_PROXY=f".example.com, 127.0.0.1:{ports['cdn']}",
            https_proxy=None,
            no_proxy=None,
        )

        files = [path for path in mirror.list_files(trip.target) if path.endswith(".parquet")]
        tables = [pq.read_table(io.BytesIO(mirror.read_file(trip.target, path))) for path in files]
        assert [row for table in tables for row in table.to_pylist()] == trip.expected

    assert f"jars: ['{jar.name}']" in output
    assert {ports["hub"], ports["cas"]} <= proxy.tunnelled_ports
    assert ports["cdn"] not in proxy.tunnelled_ports
    assert "second mirror: 800" in output
    assert jvm_proxy.tunnelled_ports == {urlsplit(second_mirror.urls[origin]).port for origin in ("hub", "cdn")}
    assert "trust" in output.partition("untrusted:")[2].split("\tat ")[0]
    assert not untrusted.traffic.log
    assert quote(PASSWORD) not in output
