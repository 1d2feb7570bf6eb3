"""The split that is not read, but names the labels or the columns."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from localhub.network.link import Link
from support.files import tar_bytes, zip_bytes
from support.parquet import parquet_bytes
from support.reading import failure, read

DATASETS = {
    "parquet": {"train.parquet": parquet_bytes({"id": [1], "more": [2]}), "test.parquet": parquet_bytes({"id": [3]})},
    "zip": {"train.zip": zip_bytes({"ant/1.png": "1"}), "test.zip": zip_bytes({"bee/2.png": "2", "cat/3.png": "3"})},
    "csv": {"train.csv": "id,more\n1,2\n", "test.csv": "id\n3\n"},
    "tar": {"test.tar": tar_bytes({"0.txt": "a", "0.cls": "1"}), "train.tar": tar_bytes({"1.txt": "b"})},
}


def refuse(hub, name):
    return hub.faults.status("resolve", 402, times=99, path=name)


@pytest.mark.parametrize("kind", DATASETS)
def test_another_split_may_be_damaged_but_not_out_of_reach(spark, hub, new_id, kind):
    (other, _), (own, content) = DATASETS[kind].items()
    split, damaged, unreachable = own.split(".")[0], new_id(), new_id()
    hub.put_files(damaged, {other: b"damaged" * 99, own: content})
    hub.put_files(unreachable, DATASETS[kind])

    assert read(spark, damaged, split=split).count() > 0
    refuse(hub, other)
    assert "402" in failure(lambda: read(spark, unreachable, split=split))


def test_on_bad_files_skips_no_file_that_is_out_of_reach(spark, hub, repo_id):
    hub.put_files(repo_id, {"a.parquet": parquet_bytes({"id": [1]}), "b.parquet": parquet_bytes({"id": [2]})})
    refuse(hub, "b.parquet")

    assert "402" in failure(read(spark, repo_id, on_bad_files="skip").collect)


def test_on_bad_files_hides_no_other_split_that_is_out_of_reach(spark, hub, repo_id):
    hub.put_files(repo_id, DATASETS["parquet"])
    refuse(hub, "train.parquet")

    assert "402" in failure(lambda: read(spark, repo_id, split="test", on_bad_files="skip"))


def test_many_loads_of_a_later_split_do_not_wait_for_one_another(spark, hub, repo_id):
    card = "---\nconfigs:\n- config_name: default\n  data_files: {train: [a/*, b/*], test: c/*}\n---\n"
    files = {f"{folder}/0.parquet": parquet_bytes({folder: [1]}) for folder in "abc"}
    hub.put_files(repo_id, {"README.md": card, **files})
    hub.link = Link(0.2, 0, 100e6)

    with ThreadPoolExecutor(40) as pool:
        loads = [pool.submit(read, spark, repo_id, split="test") for _ in range(40)]
        assert [load.result().columns for load in loads] == [["a", "c"]] * 40
