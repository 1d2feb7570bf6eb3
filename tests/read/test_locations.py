"""Paths, revisions, logins and options, good and bad."""

import json

import pytest

from localhub import LocalHub
from localhub.blobs import Blob
from localhub.content import Content
from localhub.network.messages import redirect
from localhub.routes.cdn import download_url
from support.official import load_rows, push
from support.parquet import parquet_bytes
from support.reading import column, failure, read, rows


def ids(*values):
    return parquet_bytes({"id": list(values)})


@pytest.fixture(scope="module")
def repo(hub, new_id):
    name = new_id()
    push(name, {"id": list(range(10)), "text": list("abcdefghij")}, "7M", num_shards=3)
    push(name, {"id": [10, 11], "text": ["k", "l"]}, "7M", split="test")
    push(name, {"id": [20]}, "other")
    return name


@pytest.mark.core
def test_what_datasets_pushed_reads_as_it_loads(spark, repo):
    assert rows(read(spark, repo, config="7M", streaming=False)) == load_rows(repo, "7M")
    assert rows(read(spark, repo, subset="7M", split="test")) == load_rows(repo, "7M", split="test")


def test_every_spelling_of_a_path(spark, hub, repo):
    for path in [
        f"datasets/{repo}",
        f"hf://datasets/{repo}/",
        f"hf://datasets/{repo}@main",
        f"{hub.endpoint}/datasets/{repo}",
        f"https://huggingface.co/datasets/{repo}/tree/main?library=spark",
        repo.upper(),
    ]:
        assert column(read(spark, path, config="other")) == [20], path
    for path in [
        f"hf://datasets/{repo}@{hub.head(repo)}/7M/test-*",
        f"hf://datasets/{repo}/7M/test-00000-of-00001.parquet",
        f"https://hf.co/datasets/{repo}/blob/main/7M/test-00000-of-00001.parquet",
        f"https://huggingface.co/datasets/{repo}/viewer/7M/test",
    ]:
        assert column(read(spark, path)) == [10, 11], path
    assert column(read(spark, f"hf://datasets/{repo}/other")) == [20]


def test_sql_views(spark, repo):
    spark.sql(f"CREATE OR REPLACE TEMP VIEW hub_view USING huggingface OPTIONS (path '{repo}', config '7M')")
    assert spark.sql("SELECT sum(id) FROM hub_view WHERE text > 'h'").first()[0] == 17


@pytest.mark.parametrize(
    "split", ["all", "test+train", "train[:35%]", "train[2:-3]+test[1:]", "train[:4]", "train[50:]"]
)
def test_split_expressions(spark, repo, split):
    expected = [] if split == "train[50:]" else load_rows(repo, "7M", split=split)
    df = read(spark, repo, config="7M", split=split)

    assert rows(df) == expected
    assert column(df.where("id > 2").limit(2)) == [row["id"] for row in expected if row["id"] > 2][:2]


def test_slices_count_rows_after_the_filters_option(spark, repo):
    assert column(read(spark, repo, config="7M", split="train[1:3]", filters="[('id', '>', 2)]")) == [4, 5]


def test_folders_and_buckets(spark, hub, bucket_id, tmp_path):
    files = {"out/data/train-a b+é#%20:.parquet": ids(1), "out/data/test.parquet": ids(2), "out2/train.parquet": ids(3)}
    hub.put_bucket_files(bucket_id, files)
    for path, content in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(content)

    for root in (f"buckets/{bucket_id}", f"hf://buckets/{bucket_id}", f"file:{tmp_path}", tmp_path):
        assert column(read(spark, f"{root}/out")) == [1]
        assert column(read(spark, root, data_dir="out", split="test")) == [2]
        assert column(read(spark, root, data_files=json.dumps({"x": ["out2/*", "out/**"]}), split="x")) == [3, 2, 1]
        assert column(read(spark, f"{root}/out*/*.parquet")) == [3]
        assert column(read(spark, f"{root}/out/data/test.parquet")) == [2]


def test_a_file_replaced_under_a_read_is_an_error(spark, hub, bucket_id, tmp_path):
    hub.put_bucket_files(bucket_id, {"a.parquet": ids(1), "b.parquet": ids(2)})
    (tmp_path / "a.parquet").write_bytes(ids(1))
    (tmp_path / "b.parquet").write_bytes(ids(2))
    frames = [read(spark, f"buckets/{bucket_id}"), read(spark, tmp_path)]
    hub.put_bucket_files(bucket_id, {"b.parquet": ids(3)})
    (tmp_path / "b.parquet").write_bytes(ids(3, 4))

    for df in frames:
        assert "'b.parquet'" in failure(df.collect)
        assert "replaced or deleted" in failure(df.collect)


def test_a_dataframe_stays_at_its_commit(spark, hub, repo_id):
    hub.settings.sha256_commit_ids = True
    first = hub.put_files(repo_id, {"a.parquet": ids(1), "b.parquet": ids(2)})
    hub.create_tag(repo_id, "v1/old")
    frames = [read(spark, repo_id), spark.read.format("huggingface").schema("id long").load(repo_id)]
    hub.put_files(repo_id, {"b.parquet": ids(3)})
    frames += [read(spark, repo_id, revision=first), read(spark, f"hf://datasets/{repo_id}@v1%2Fold")]

    assert [column(df) for df in frames] == [[1, 2]] * 4
    assert column(read(spark, repo_id)) == [1, 3]


def test_a_renamed_repo_is_followed(spark, hub, new_id):
    old, new = new_id(), new_id()
    hub.create_repo(old, private=True)
    hub.put_files(old, {"a.parquet": ids(1)})
    hub.rename_repo(old, new)

    assert column(read(spark, old)) == [1]


def test_the_endpoint_option_gets_every_request(spark, hub, repo_id):
    with LocalHub() as other:
        other.put_files(repo_id, {"a.parquet": ids(7)})
        assert column(read(spark, repo_id, endpoint=other.endpoint + "/", token=other.token)) == [7]
    assert hub.traffic.requests() == 0


def test_private_and_gated_repos(spark, hub, new_id, logged_out):
    private, gated = new_id(), new_id()
    hub.create_repo(private, private=True)
    hub.create_repo(gated, gated=True)
    for name in (private, gated):
        hub.put_files(name, {"a.parquet": ids(1), "b.parquet": ids(2)})
        df = read(spark, name, token=hub.read_token)
        assert column(df) == [1, 2]
        assert hub.read_token not in df._jdf.queryExecution().toString()
    assert {request.token for request in hub.traffic.select("cdn")} == {None}

    assert "needs a login" in failure(lambda: read(spark, private))
    assert "cannot see it" in failure(lambda: read(spark, private, token=hub.other_user_token))
    assert "Accept its terms" in failure(lambda: read(spark, gated))
    assert "Accept its terms" in failure(lambda: read(spark, gated, token=hub.other_user_token))
    message = failure(lambda: read(spark, private, token="hf_wrong"))
    assert "invalid, expired or revoked" in message
    assert "hf_wrong" not in message


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"confg": "7M"}, ["Unknown option 'confg'", "config"]),
        ({}, ["several configs", "'7M', 'other'"]),
        ({"config": "8M"}, ["no config '8M'", "'7M', 'other'"]),
        ({"config": "7M", "split": "dev"}, ["no split 'dev'", "'train', 'test'"]),
        ({"config": "7M", "columns": '["txt"]'}, ["no column 'txt'", "'id', 'text'"]),
        ({"config": "7M", "revision": "v9"}, ["revision 'v9'", "'main'"]),
        ({"config": "7M", "subset": "other"}, ["Set only one"]),
        ({"config": "7M", "storage_options": "{}"}, ["storage_options", "token"]),
        ({"endpoint": "localhost"}, ["endpoint must be an address"]),
    ],
)
def test_bad_options_fail_in_load_with_the_choices(spark, repo, options, expected):
    message = failure(lambda: read(spark, repo, **options))
    assert all(part in message for part in expected), message


def test_bad_paths_fail_without_a_request(spark, hub):
    assert "not a dataset's address" in failure(lambda: read(spark, "user/na me?x"))
    assert "no folder" in failure(lambda: read(spark, "/no/such/folder"))
    assert "Name the dataset" in failure(spark.read.format("huggingface").load)
    assert hub.traffic.requests() == 0


def test_an_overlong_data_dir_is_refused(spark, hub, repo_id):
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"id": [1]})})
    assert "over 1024 characters" in failure(lambda: read(spark, repo_id, data_dir="a/" * 513))


def test_a_mirror_may_sign_urls_on_its_own_origin(spark, hub, repo_id):
    content = parquet_bytes({"id": list(range(50_000))})
    hub.put_files(repo_id, {"train.parquet": content})
    cdn_path = download_url(hub, Blob.of(Content([content])), "train.parquet", None).removeprefix(hub.urls["cdn"])
    # The Hub's own origin has no such route, so it passes each request on.
    hub.faults.answer("resolve_file", redirect(302, hub.endpoint + "/api/whoami-v2?signed"), path=".parquet")
    passed_on = hub.faults.answer("whoami", redirect(307, hub.urls["cdn"] + cdn_path), path="signed", times=None)

    assert column(read(spark, repo_id)) == list(range(50_000))
    assert passed_on.hits > 1 and hub.traffic.requests("resolve_file", path=".parquet") == 1
