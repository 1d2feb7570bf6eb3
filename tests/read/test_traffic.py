"""A query fetches what it needs, and spends few rationed requests."""

import io
import random
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from localhub.network.messages import json_response
from support.parquet import parquet_bytes
from support.reading import column, read

FILES, ROWS = 3, 8000


def shard(number):
    rng = random.Random(number)
    ids = range(number * ROWS, (number + 1) * ROWS)
    table = pa.table(
        {
            "id": ids,
            "lang": [rng.choice(["en", "zh"]) for _ in ids],
            "image": [{"bytes": rng.randbytes(1000), "path": f"{i}.png"} for i in ids],
        }
    )
    pages = {"data_page_size": 50_000, "write_batch_size": 50, "use_dictionary": ["lang"]}
    return parquet_bytes(table, row_group_size=ROWS // 2, write_page_index=True, **pages)


@pytest.fixture(scope="module")
def shards():
    return {f"data/train-{number}.parquet": shard(number) for number in range(FILES)}


@pytest.fixture(scope="module")
def repo(hub, new_id, shards):
    name = new_id()
    hub.put_files(name, shards)
    return name


@pytest.fixture
def df(spark, hub, repo):
    loaded = read(spark, repo)
    hub.traffic.clear()
    return loaded


def stored_bytes(shards, path):
    footers = [pq.read_metadata(io.BytesIO(content)) for content in shards.values()]
    groups = [footer.row_group(i) for footer in footers for i in range(footer.num_row_groups)]
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    return sum(chunk.total_compressed_size for chunk in chunks if chunk.path_in_schema == path)


FOOTERS = FILES * 16_000


@pytest.mark.core
def test_only_selected_columns_and_fields_are_downloaded(hub, df, shards):
    assert sum(row[1] for row in df.groupBy("lang").count().collect()) == FILES * ROWS
    assert column(df, "image.path")[-1] == f"{FILES * ROWS - 1}.png"

    needed = stored_bytes(shards, "lang") + stored_bytes(shards, "image.path")
    assert hub.traffic.downloaded("cdn") <= 1.1 * needed + FOOTERS


def test_a_full_scan_downloads_each_byte_once(hub, df, shards):
    assert df.selectExpr("sum(length(image.bytes))", "max(id)", "min(lang)").first()[0] == FILES * ROWS * 1000
    assert hub.traffic.downloaded("cdn") <= sum(map(len, shards.values())) + FOOTERS


def test_count_reads_footers_only(hub, df):
    assert df.count() == FILES * ROWS
    assert hub.traffic.downloaded("cdn") <= FOOTERS


def test_one_row_by_id_reads_one_row_group_at_most(hub, df):
    assert [row.image.path for row in df.where("id = 12345").collect()] == ["12345.png"]
    assert hub.traffic.downloaded("cdn") < 4_000_000 * 1.1 + FOOTERS


def test_a_selective_filter_skips_pages(spark, hub, repo_id):
    rng = random.Random(0)
    table = pa.table({"id": range(20_000), "blob": [rng.randbytes(200) for _ in range(20_000)]})
    pages = {"data_page_size": 4000, "write_batch_size": 20, "use_dictionary": False, "write_page_index": True}
    hub.put_files(repo_id, {"train.parquet": parquet_bytes(table, write_statistics=["id"], **pages)})

    assert column(read(spark, repo_id).where("id in (7, 15000)"), "blob") == [
        table["blob"][i].as_py() for i in (7, 15000)
    ]
    assert hub.traffic.downloaded("cdn") < 400_000


def test_a_limit_reads_the_start_of_the_first_file(hub, df):
    assert [row.id for row in df.limit(5).collect()] == [0, 1, 2, 3, 4]
    assert hub.traffic.downloaded("cdn") < 3_300_000
    assert hub.traffic.rationed_requests() == 0


def test_later_actions_list_and_resolve_nothing_again(hub, df):
    df.count()
    assert (hub.traffic.requests("api"), hub.traffic.requests("resolve")) == (0, FILES - 1)
    hub.traffic.clear()

    assert column(df.where("id < 2")) == [0, 1]
    assert hub.traffic.rationed_requests() == 0


def test_many_small_files_keep_their_order_and_cost_no_more_api_calls(spark, hub, repo_id):
    hub.put_files(repo_id, {f"data/{i:04}.parquet": parquet_bytes({"id": [i] * (1 + i % 3)}) for i in range(1001)})

    df = read(spark, repo_id)

    assert column(df) == [i for i in range(1001) for _ in range(1 + i % 3)]
    assert df.rdd.getNumPartitions() <= 4
    assert hub.traffic.requests("api") <= 5
    assert hub.traffic.requests("resolve") <= 1001


def test_a_glob_over_many_folders_takes_one_paged_listing(spark, hub, repo_id):
    hub.put_files(repo_id, {f"data/{i:02}/part.parquet": parquet_bytes({"id": [i]}) for i in range(70)})
    hub.settings.tree_page_size = 50

    assert column(read(spark, repo_id, data_files="data/*/*.parquet")) == list(range(70))
    # 70 folders and 70 files fill three pages, and the root may take one more.
    assert hub.traffic.requests("tree") <= 4


def test_big_files_are_split_in_order(spark, repo):
    spark.conf.set("spark.sql.files.maxPartitionBytes", "1m")
    try:
        df = read(spark, repo)
        assert df.rdd.getNumPartitions() > 2 * FILES
        assert [row[0] for row in df.selectExpr("id", "length(image.bytes)").collect()] == list(range(FILES * ROWS))
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_spark_gets_sizes_and_metrics(spark, hub, df):
    def estimate(query):
        return int(str(query._jdf.queryExecution().optimizedPlan().stats().sizeInBytes()))

    assert estimate(df.select("lang")) < 500_000 < 24_000_000 < estimate(df)

    hub.faults.status("cdn", 503)
    query = df.select("id")
    query.collect()
    metrics = query._jdf.queryExecution().executedPlan().collectLeaves().head().metrics()
    shown = {name: metrics.apply(f"hub{name}").value() for name in ("Files", "Requests", "Retries", "Bytes")}

    assert (shown["Files"], shown["Requests"], shown["Retries"]) == (FILES, hub.traffic.requests(), 1)
    assert shown["Bytes"] == pytest.approx(hub.traffic.downloaded(), rel=0.02)


def test_the_card_is_fetched_once_and_while_it_is_being_looked_up(spark, hub, repo_id):
    card = "---\nconfigs:\n- config_name: default\n  data_files: b.parquet\n---\n"
    hub.put_files(repo_id, {"README.md": card, **{f"{n}.parquet": parquet_bytes({"id": [n]}) for n in "ab"}})
    asked, overlapped = threading.Event(), []
    fetches = hub.faults.before("resolve_file", lambda _: asked.set(), path="README.md", times=None)
    hub.faults.before("paths_info", lambda _: overlapped.append(asked.wait(5)))

    assert column(read(spark, repo_id)) == ["b"]
    assert (overlapped, fetches.hits) == ([True], 1)


def with_configs(hub, repo_id, count):
    entries = "".join(f"- config_name: c{n}\n  data_files: c{n}/*\n" for n in range(count))
    files = {f"c{n}/{part}.parquet": parquet_bytes({"id": [n]}) for n in range(count) for part in "ab"}
    hub.put_files(repo_id, {"README.md": f"---\nconfigs:\n{entries}---\n", **files})


def test_a_config_is_listed_and_its_first_file_resolved_before_the_card_arrives(spark, hub, repo_id):
    with_configs(hub, repo_id, 3)
    resolved, overlapped = threading.Event(), []
    hub.faults.before("resolve_file", lambda _: resolved.set(), path="c1/a.parquet")
    hub.faults.before("resolve_cache", lambda _: overlapped.append(resolved.wait(5)))

    assert column(read(spark, repo_id, config="c1")) == [1, 1]
    assert overlapped == [True]
    assert [request.url.partition("?")[0][-3:] for request in hub.traffic.select("tree")] == ["/c1"]
    assert hub.traffic.requests("resolve_file", path=".parquet") == 2


def test_the_card_decides_and_not_the_hubs_copy_of_it(spark, hub, repo_id):
    with_configs(hub, repo_id, 2)
    stale = {"configs": [{"config_name": "c1", "data_files": "c0/*"}]}
    hub.faults.answer("info", json_response({"id": repo_id, "sha": hub.head(repo_id), "cardData": stale}))
    assert column(read(spark, repo_id, config="c1")) == [1, 1]
