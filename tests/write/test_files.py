"""The Parquet files themselves."""

import io

import pyarrow.parquet as pq
import pytest

from support.reading import read
from support.writing import data_files, numbers, parquet_file, repo_ids, save


def noise(spark, rows, row_bytes):
    """Text that hardly compresses, the same in every run."""
    parts = f"transform(sequence(1, {row_bytes // 88}), i -> base64(unhex(sha2(concat(id, '-', i), 512))))"
    return numbers(spark, 0, rows).selectExpr("id", f"concat_ws('', {parts}) as text")


def row_groups(file):
    return [file.metadata.row_group(index) for index in range(file.num_row_groups)]


@pytest.mark.parametrize(
    "name, options",
    [("SNAPPY", {}), ("UNCOMPRESSED", {"compression": "None"})]
    + [
        (name, {"compression": name, **more})
        for name, more in [("ZSTD", {"compression_level": 9}), ("GZIP", {}), ("LZ4", {})]
    ],
)
def test_each_compression_is_read_by_pyarrow(spark, hub, repo_id, name, options):
    if name == "LZ4" and spark.version < "3.5":
        pytest.skip("this Parquet library has no LZ4_RAW")
    save(numbers(spark, 0, 1000), repo_id, **options)
    assert row_groups(parquet_file(hub, repo_id))[0].column(0).compression == name
    assert repo_ids(hub, repo_id) == list(range(1000))


def test_files_and_row_groups_end_where_the_options_say(spark, hub, repo_id):
    save(noise(spark, 250, 880), repo_id, row_group_size=30, max_bytes_per_file=100_000)
    sizes = [len(hub.read_file(repo_id, path)) for path in data_files(hub, repo_id)]
    assert len(sizes) == 3 and max(sizes) < 110_000
    assert [group.num_rows for group in row_groups(parquet_file(hub, repo_id))][:3] == [30, 30, 30]
    assert repo_ids(hub, repo_id) == list(range(250))


@pytest.mark.core
def test_row_groups_are_capped_by_bytes_and_have_a_page_index(spark, hub, repo_id):
    save(numbers(spark, 0, 3000).selectExpr("id", "concat(id, repeat('x', 50000)) as text"), repo_id)
    groups = row_groups(parquet_file(hub, repo_id))
    assert len(groups) > 2 and max(group.total_byte_size for group in groups) < 70_000_000
    assert all(group.column(index).has_column_index for group in groups for index in range(2))
    assert all(group.column(index).has_offset_index for group in groups for index in range(2))


def test_statistics_bound_long_values_without_holding_them(spark, hub, repo_id):
    values = ["a" * 5000, "é" * 5000]
    save(spark.createDataFrame([(value,) for value in [*values, None]], "text string").coalesce(1), repo_id)
    statistics = row_groups(parquet_file(hub, repo_id))[0].column(0).statistics
    assert statistics.min <= values[0] and values[1] <= statistics.max
    assert len(statistics.max) < 300 and statistics.null_count == 1
    assert read(spark, repo_id).filter(f"text = '{values[1]}'").count() == 1


def test_the_switches_of_pyarrow_work(spark, hub, repo_id):
    options = {
        "write_page_index": False,
        "write_statistics": "['b']",
        "use_dictionary": "['a']",
        "write_page_checksum": True,
    }
    save(
        numbers(spark, 0, 100).selectExpr("'x' as a", "'y' as b"),
        repo_id,
        use_content_defined_chunking=False,
        **options,
    )

    file = parquet_file(hub, repo_id)
    columns = [row_groups(file)[0].column(index) for index in range(2)]
    assert [(c.has_dictionary_page, c.is_stats_set, c.has_offset_index) for c in columns] == [
        (True, False, False),
        (False, True, False),
    ]
    assert b"content_defined_chunking" not in file.metadata.metadata
    checked = pq.read_table(
        io.BytesIO(hub.read_file(repo_id, data_files(hub, repo_id)[0])), page_checksum_verification=True
    )
    assert checked.to_pylist() == [{"a": "x", "b": "y"}] * 100


def test_rewriting_a_split_without_a_few_rows_uploads_little(spark, hub, repo_id):
    rows = noise(spark, 20_000, 1000)
    options = {"use_content_defined_chunking": "{'min_chunk_size': 65536, 'max_chunk_size': 262144}"}
    save(rows, repo_id, **options)
    whole = hub.traffic.uploaded()
    hub.traffic.clear()

    save(read(spark, repo_id).filter("id not in (3, 11111)").coalesce(1), repo_id, "overwrite", **options)

    assert hub.traffic.uploaded() < 0.15 * whole
    assert len(repo_ids(hub, repo_id)) == 19_998


def test_the_columns_of_a_wide_table_share_their_room_for_dictionaries(spark, hub, repo_id):
    many = [f"id % 2000 + {n} AS c{n}" for n in range(600)]
    save(spark.range(0, 8000, 1, 1).selectExpr("id % 2 AS few", *many), repo_id)

    file = parquet_file(hub, repo_id)
    few, first = (file.metadata.row_group(0).column(index) for index in (0, 1))
    assert (few.has_dictionary_page, first.has_dictionary_page) == (True, False)
    assert file.read(["c599"])["c599"].to_pylist() == [n % 2000 + 599 for n in range(8000)]
