import io
from contextlib import ExitStack, closing
from urllib.parse import quote, urlsplit

import pyarrow.parquet as pq

from deployment.certificates import Authority
from deployment.launching import JOBS, published
from deployment.proxy import PASSWORD, USER, Proxy
from deployment.round_trip import RoundTrip
from localhub import LocalHub


def test_mirrors_are_reached_over_tls_through_proxies(installed, maven_repository, tmp_path):
    company = Authority(tmp_path / "company")
    with ExitStack() as stack:
        mirror, second_mirror = (stack.enter_context(LocalHub(**company.server)) for _ in range(2))
        untrusted = stack.enter_context(LocalHub(**Authority(tmp_path / "unknown").server))
        proxy, jvm_proxy = (stack.enter_context(closing(Proxy(wants_password=wants))) for wants in (True, False))
        trip = RoundTrip(mirror, "user/source", "user/target")
        RoundTrip(second_mirror, *trip.arguments)
        ports = {origin: urlsplit(url).port for origin, url in mirror.urls.items()}
        jar = published(maven_repository)

        output = installed.run(
            "spark-submit",
            *("--jars", jar, "--driver-java-options", company.java_option()),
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
