"""`hf_xet` uploads to the local Hub and downloads from it, which proves the Hub's own hashing."""

from pathlib import Path

import hf_xet
import pytest
from huggingface_hub.utils._xet import abort_xet_session

MIB = 1024 * 1024


@pytest.fixture(autouse=True)
def fresh_client(monkeypatch, tmp_path):
    """Forgets what hf_xet has learnt about the server and its content."""

    def restart():
        abort_xet_session()
        monkeypatch.setenv("HF_XET_CACHE", str(tmp_path / f"xet-{len(list(tmp_path.iterdir()))}"))

    restart()
    yield restart
    abort_xet_session()


def upload(api, repo_id, data, path="file.parquet"):
    api.create_repo(repo_id, repo_type="dataset", exist_ok=True)
    api.upload_file(path_or_fileobj=data, path_in_repo=path, repo_id=repo_id, repo_type="dataset")


def download(api, repo_id, path="file.parquet"):
    return Path(api.hf_hub_download(repo_id, path, repo_type="dataset")).read_bytes()


@pytest.mark.parametrize("newer_routes", [True, False])
def test_raw_compressed_grouped_and_repeated_chunks_make_the_round_trip(
    hub, api, repo_id, noise, tmp_path, newer_routes
):
    hub.settings.xet_grants = hub.settings.xet_v2_routes = newer_routes
    repeated = noise(MIB)
    files = {
        "repeated.parquet": repeated + noise(MIB) + repeated,
        "text.parquet": noise(MIB).hex().encode() + b"la " * MIB,
        "numbers.parquet": b"".join(noise(1) + b"\x00\x80\x3f" for _ in range(100_000)) + b"\1",
        "tiny.parquet": noise(5),
    }

    for path, data in files.items():
        upload(api, repo_id, data, path)
        (tmp_path / path).write_bytes(data)
        [expected] = hf_xet.hash_files([str(tmp_path / path)])
        assert api.get_paths_info(repo_id, path, repo_type="dataset")[0].xet_hash == expected.hash
        assert hub.read_file(repo_id, path) == data
        assert download(api, repo_id, path) == data

    routes = hub.traffic.by_route()
    assert (routes["xorb_put"], routes["xorb_upload"]) == ((4, 0) if newer_routes else (0, 4))
    assert routes["xorb_download"] >= 4
    assert routes["file_download"] == 0


def test_a_file_of_several_xorbs_makes_the_round_trip(hub, api, repo_id, noise):
    data = noise(70 * MIB)

    upload(api, repo_id, data)

    assert hub.traffic.requests("xorb_commit") == 2
    assert download(api, repo_id) == data


def test_a_new_client_uploads_only_what_changed(hub, api, new_id, noise, fresh_client):
    data = noise(16 * MIB)
    upload(api, new_id(), data)
    fresh_client()
    hub.traffic.clear()
    edited, repo_id = data[: 8 * MIB] + noise(100) + data[9 * MIB :], new_id()

    upload(api, repo_id, edited)

    assert hub.traffic.select("dedup")[0].status == 200
    assert hub.traffic.uploaded("s3") < MIB
    assert download(api, repo_id) == edited


def test_files_that_were_put_directly_download_through_xet(hub, api, repo_id, noise):
    data = noise(MIB + 1)
    hub.put_files(repo_id, {"file.parquet": data})

    assert download(api, repo_id) == data
    assert hub.traffic.requests("xorb_download") == 1


def test_postponed_checks_let_an_upload_through_and_run_later(hub, api, repo_id, noise):
    hub.settings.postpone_checks = True
    data = noise(MIB)

    upload(api, repo_id, data)
    hub.xet.finish_checks()

    assert download(api, repo_id) == data
