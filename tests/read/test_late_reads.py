"""A filter or a sample fetches only the rows that it keeps, and changes no answer.

SPARK_HF_LATE_SEED chooses other tables and layouts.
"""

import datetime
import functools
import json
import os
import random

import pyarrow as pa
import pytest
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from support.files import tar_bytes, zip_bytes
from support.parquet import parquet_bytes
from support.reading import column, read

SEED = int(os.environ.get("SPARK_HF_LATE_SEED", 1))
ROWS = 2000
NAMES = [f"class-{number}" for number in range(500)]
FEATURES = {"huggingface": json.dumps({"info": {"features": {"label": {"_type": "ClassLabel", "names": NAMES}}}})}
START = datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc)


def table(rng, first_id):
    def sometimes(value):
        return None if rng.random() < 0.1 else value

    def turn():
        return sometimes({"text": rng.randbytes(150).hex(), "role": "tool" if rng.random() < 0.001 else "user"})

    ids = range(first_id, first_id + ROWS)
    columns = {
        "id": ids,
        "image": [sometimes({"bytes": rng.randbytes(1000), "path": f"{id}.png"}) for id in ids],
        "url": [sometimes(f"https://site{id * 7919 % 3001}.org/{id}") for id in ids],
        "width": [sometimes(rng.randrange(1000)) for _ in ids],
        "height": [rng.randrange(1000) for _ in ids],
        "tags": [sometimes([rng.randrange(3000) for _ in range(rng.randrange(4))]) for _ in ids],
        "turns": [sometimes([turn() for _ in range(rng.randrange(4))]) for _ in ids],
        "time": [START + datetime.timedelta(hours=rng.randrange(24_000)) for _ in ids],
        "label": [rng.randrange(len(NAMES)) for _ in ids],
    }
    return pa.table(columns, metadata=FEATURES)


def publish(hub, name, layouts):
    rng = random.Random(SEED)
    files = {
        f"data/train-{number}.parquet": parquet_bytes(table(rng, number * ROWS), **layout)
        for number, layout in enumerate(layouts)
    }
    hub.put_files(name, files)
    return name, sum(map(len, files.values()))


@pytest.fixture(scope="module")
def mixed(hub, new_id):
    """Row groups with and without a page index, and some too small to be read late."""
    rng = random.Random(SEED)
    layouts = [
        {
            "row_group_size": group_rows,
            "write_page_index": has_index,
            "data_page_size": rng.choice([300, 5000, 60_000]),
            "write_batch_size": rng.choice([7, 50]),
            "use_dictionary": rng.random() < 0.5,
            "dictionary_pagesize_limit": 20_000,
            "data_page_version": rng.choice(["1.0", "2.0"]),
        }
        for group_rows, has_index in [(150, False), (ROWS, True), (20, False), (ROWS, False), (400, True), (170, False)]
    ]
    return publish(hub, new_id(), rng.sample(layouts, len(layouts)))[0]


@pytest.fixture(scope="module")
def in_groups(hub, new_id):
    return publish(hub, new_id(), [{"row_group_size": 100}] * 3)


@pytest.fixture(scope="module")
def in_pages(hub, new_id):
    pages = {"write_page_index": True, "data_page_size": 20_000, "write_batch_size": 10}
    return publish(hub, new_id(), [{**pages, "dictionary_pagesize_limit": 200_000}] * 3)


@pytest.fixture
def settings(spark):
    changed = []

    def change(name, value):
        changed.append((name, spark.conf.get(name, None)))
        spark.conf.set(name, value)

    yield change
    for name, value in reversed(changed):
        spark.conf.unset(name) if value is None else spark.conf.set(name, value)


@pytest.fixture
def fetched(hub, settings):
    """The ids of a query's rows, and the bytes that it downloads to read all their columns."""

    def run(query):
        hub.traffic.clear()
        ids = [row.id for row in query.select("id", F.xxhash64("*")).collect()]
        return ids, hub.traffic.downloaded("cdn")

    return run


def assert_filters_change_nothing(df, conditions):
    whole = F.xxhash64(*df.columns).alias("whole")
    filtered = [df.filter(each).select(F.lit(index), "id", whole) for index, each in enumerate(conditions)]
    late = functools.reduce(DataFrame.union, filtered).collect()
    plain = df.select("id", whole, *map(F.expr, conditions)).collect()

    for index, condition in enumerate(conditions):
        expected = [(row.id, row.whole) for row in plain if row[2 + index]]
        assert expected, condition
        assert [(row.id, row.whole) for row in late if row[0] == index] == expected, condition


@pytest.mark.core
def test_late_reads_keep_the_rows_of_a_plain_scan(spark, mixed, settings):
    settings("spark.sql.session.timeZone", "Asia/Kathmandu")
    conditions = [
        "url RLIKE 'site12[0-3][.]'",
        "parse_url(url, 'HOST') = 'site77.org' OR width * height > 970000",
        "array_contains(tags, 7) AND id > 2500",
        "size(turns) = 3 AND width < 10",
        "exists(turns, turn -> turn.role = 'tool')",
        "array_contains(turns.role, 'tool') OR size(turns) > 0 AND turns[0] IS NULL AND height < 9",
        "image.path LIKE '%777.png' AND length(image.bytes) > 0",
        "image IS NULL AND height % 100 = 1",
        "hour(time) = 5 AND dayofmonth(time) = 9",
        "_metadata.row_index % 997 = 5 AND _metadata.file_path RLIKE '[0235]'",
        "width IS NULL",
        "id DIV 1500 % 2 = 1 OR id % 1001 = 0",
    ]
    assert_filters_change_nothing(read(spark, mixed), conditions)


def test_late_reads_go_with_label_names_slices_and_the_option_filters(spark, mixed):
    assert_filters_change_nothing(read(spark, mixed, labels="names"), ["label RLIKE 's-77$'", "label = 'class-3'"])

    narrow = [row.id for row in read(spark, mixed).select("id", "width").collect() if row.width in (0, 1, 2)]
    sliced = read(spark, mixed, filters="[('width', '<', 3)]", split="train[2:-9]").filter("id % 2 = 0")
    assert [row.id for row in sliced.collect()] == [id for id in narrow[2:-9] if id % 2 == 0]


@pytest.mark.core
def test_a_filter_fails_only_where_spark_would(spark, mixed, settings):
    settings("spark.sql.ansi.enabled", "true")
    df = read(spark, mixed)

    guarded = df.filter("id % 3000 != 7 AND 10 / (id % 3000 - 7) = 10")
    assert [row.id for row in guarded.collect()] == [8, 3008, 6008, 9008]
    with pytest.raises(Exception, match=r"DIVIDE_BY_ZERO|[Dd]ivi.* by zero"):
        df.filter("10 / (id - 7777) > 0 AND id % 5000 = 1").collect()
    with pytest.raises(Exception, match=r"DIVIDE_BY_ZERO|[Dd]ivi.* by zero"):
        df.filter("length(image.bytes) / (id DIV 100 - 77) > 0 AND id % 5000 = 1").collect()


def test_user_functions_and_subqueries_are_left_to_spark(spark, mixed):
    df = read(spark, mixed)
    is_round = F.udf(lambda id: id % 2000 == 0, "boolean")

    assert [row.id for row in df.filter(is_round("id") & F.expr("id % 3000 = 0")).collect()] == [0, 6000]
    assert [row.id for row in df.filter("id % 5000 = (SELECT max(id) FROM range(4))").collect()] == [3, 5003, 10003]


@pytest.mark.parametrize(
    ("layout", "condition", "share"),
    [
        ("in_groups", "url RLIKE 'site123[.]'", 0.08),
        ("in_groups", "image.path = '777.png' AND length(image.bytes) > 0", 0.05),
        ("in_pages", "width * height > 970000", 0.06),
        ("in_pages", "exists(turns, turn -> turn.role = 'tool') AND id % 2 = 0", 0.16),
    ],
)
def test_rare_rows_cost_few_bytes(spark, request, fetched, layout, condition, share):
    repo, size = request.getfixturevalue(layout)

    ids, downloaded = fetched(read(spark, repo, cache="false").filter(condition))

    assert ids
    assert downloaded < share * size


@pytest.mark.parametrize(("step", "requests"), [(2, 10), (50, 16)])
def test_a_match_in_every_row_group_costs_few_more_requests(spark, hub, new_id, fetched, settings, step, requests):
    settings("spark.sql.files.minPartitionNum", "1")
    repo, size = publish(hub, new_id(), [{"row_group_size": 100}] * 2)

    ids, downloaded = fetched(read(spark, repo, cache="false").filter(f"id % {step} = 0"))

    assert ids == list(range(0, 2 * ROWS, step))
    assert downloaded <= 1.01 * size
    assert hub.traffic.requests("cdn") <= requests


def test_late_reads_resume_after_a_stretch_of_matches(spark, hub, repo_id, noise, fetched, settings):
    settings("spark.sql.files.minPartitionNum", "1")
    content = parquet_bytes({"id": range(1000), "blob": [noise(100_000) for _ in range(1000)]}, row_group_size=10)
    hub.put_files(repo_id, {"train.parquet": content})

    ids, downloaded = fetched(read(spark, repo_id, cache="false").filter("id % 990 < 30"))

    assert ids == [*range(30), *range(990, 1000)]
    assert downloaded < 0.45 * len(content)


def test_scans_with_the_same_filter_share_a_shuffle_and_others_do_not(spark, mixed, settings):
    settings("spark.sql.adaptive.enabled", "false")
    df = read(spark, mixed)
    parts = [df.filter(f"id % 5000 = {rest}").repartition(2, "url") for rest in (1, 1, 2)]
    query = functools.reduce(DataFrame.union, parts)

    assert sorted(row.id for row in query.collect()) == [1, 1, 2, 5001, 5001, 5002, 10001, 10001, 10002]
    assert query._jdf.queryExecution().executedPlan().toString().count("ReusedExchange") == 1


@pytest.mark.core
def test_a_sample_is_the_same_rows_whatever_the_query(spark, mixed, settings):
    df = read(spark, mixed)
    df.createOrReplaceTempView("sampled")
    picked = column(df.sample(0.01, 5))

    assert 80 < len(picked) < 160
    assert df.sample(0.01, 5).count() == len(picked)
    assert column(df.sample(0.01, 5).limit(3)) == picked[:3]
    assert column(df.filter("id % 2 = 0").sample(0.01, 5)) == [id for id in picked if id % 2 == 0]
    assert len(set(picked) & set(column(df.sample(0.01, 6)))) < 10
    settings("spark.sql.files.maxPartitionBytes", "1m")
    assert [
        row.id for row in spark.sql("FROM sampled TABLESAMPLE (1 PERCENT) REPEATABLE (5) SELECT *").collect()
    ] == picked


def test_random_splits_are_disjoint_and_complete(spark, mixed):
    first, second = read(spark, mixed).select("id", "url").randomSplit([1.0, 3.0], seed=2)

    assert sorted(column(first) + [row.id for row in second.collect()]) == list(range(6 * ROWS))


def test_samples_with_replacement_repeat_rows(spark, mixed):
    picked = column(read(spark, mixed).sample(True, 0.5, 1))

    assert len(set(picked)) < len(picked)


def test_a_sample_fetches_only_its_rows(spark, in_pages, fetched):
    repo, size = in_pages

    ids, downloaded = fetched(read(spark, repo, cache="false").sample(0.001, 1))

    assert ids
    assert downloaded < 0.12 * size


@pytest.mark.parametrize("layout", ["loose", "zip", "metadata"])
def test_media_bytes_are_fetched_only_for_rows_that_are_kept(spark, hub, repo_id, noise, layout):
    images = {f"{number:02}.png": noise(50_000) for number in range(40)}
    files = {"images.zip": zip_bytes(images)} if layout == "zip" else dict(images)
    if layout == "metadata":
        files["metadata.csv"] = "\n".join(["file_name,note", *(f"{name},x" for name in images)]).encode()
    hub.put_files(repo_id, files)
    df = read(spark, repo_id, cache="false")

    for query in (df.filter("image.path RLIKE '[0-9]7[.]png$'"), df.sample(0.1, 1)):
        hub.traffic.clear()
        kept = {row.image.path[-6:]: bytes(row.image.bytes) for row in query.collect()}
        assert 0 < len(kept) < 10
        assert kept.items() <= images.items()
        assert hub.traffic.downloaded("cdn") < (len(kept) + 3) * 50_000


def test_large_webdataset_members_are_skipped_while_few_rows_pass(spark, hub, repo_id, noise):
    clips = {f"{number:02}.mp4": noise(2_200_000) for number in range(12)}
    hub.put_files(repo_id, {"train.tar": tar_bytes(clips)})
    df = read(spark, repo_id, cache="false").selectExpr(
        "mp4.path", "length(mp4.bytes) AS size", "substr(mp4.bytes, -9) AS last", "__key__"
    )

    def kept(condition):
        return {row.path: (row.size, bytes(row.last)) for row in df.filter(condition).collect()}

    expected = {name: (len(clip), clip[-9:]) for name, clip in clips.items()}
    hub.traffic.clear()
    assert kept("__key__ RLIKE '7'") == {"07.mp4": expected["07.mp4"]}
    assert hub.traffic.downloaded("cdn") < 3_000_000
    assert kept("__key__ RLIKE '0[0-4]|11'") == {name: expected[name] for name in [*sorted(clips)[:5], "11.mp4"]}
