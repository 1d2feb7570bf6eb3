"""A value outside the sample reads as the file has it, or fails the query with the way out."""

import json
import random
from datetime import datetime
from decimal import Decimal

import pytest

from support.files import json_lines, write_folder
from support.reading import column, failure, read

LONG_ID = 1234567890123456789
SAMPLED = [None, 7, LONG_ID, 10**19, 0.5, True, "word", "2020-01-02"]
LATE = [
    *(3, 3.0, 0.25, 2**53 + 1, LONG_ID, 10**19 + 1, 10**45 + 1, False, "007", "2019", "12e3456", "1.10", "true"),
    *("word", "2020-01-03", "2020-01-02T03:04:05.678", [1], {"a": 1}),
]


def with_unsampled_file(folder, suffix, sampled, late):
    """So many files that the second is not sampled."""
    return write_folder(folder, {f"{n:02}.{suffix}": late if n == 1 else sampled for n in range(65)})


def spelled(value):
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def as_csv(row):
    cells = ["" if value is None else '"' + spelled(value).replace('"', '""') + '"' for value in row.values()]
    return ",".join(row) + "\n" + ",".join(cells) + "\n"


def is_unchanged(value, written, suffix):
    if isinstance(value, str):
        return value in (spelled(written), json.dumps(written))
    if isinstance(value, bool):
        return value is written or (suffix == "csv" and spelled(value) == written)
    if isinstance(value, datetime):
        return value == datetime.fromisoformat(written)
    is_code = isinstance(written, str) and (written.startswith("0") or (suffix == "jsonl" and not written.isdigit()))
    exact = Decimal(repr(value)) if isinstance(value, float) and not value.is_integer() else Decimal(value)
    return not is_code and exact == Decimal(spelled(written))


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_random_late_values_are_never_changed(spark, tmp_path, suffix):
    known = [(None, LONG_ID), (0.5, LONG_ID), ("2020-01-02", "2019")]
    pairs = known + random.Random(suffix).sample([(first, late) for first in SAMPLED for late in LATE], 12)
    sampled, late = ({f"c{n}": pair[side] for n, pair in enumerate(pairs)} for side in (0, 1))
    write = as_csv if suffix == "csv" else json_lines
    path = with_unsampled_file(tmp_path, suffix, write(sampled), write(late))

    merged = read(spark, path, mergeSchema=True).collect()
    df = read(spark, path).where(f"_metadata.file_path like '%01.{suffix}'")
    for name, written in late.items():
        assert is_unchanged(merged[1][name], written, suffix), (sampled[name], written)
        try:
            [value] = column(df, name)
        except Exception as error:
            assert sampled[name] is not None and "mergeSchema=true" in str(error), (sampled[name], written)
        else:
            assert is_unchanged(value, written, suffix), (sampled[name], written)


def test_an_index_is_kept_if_not_every_row_was_seen_to_count(spark, tmp_path):
    path = with_unsampled_file(tmp_path, "csv", "n,a\n0,x\n", "n,a\n5,x\n")
    assert column(read(spark, path, index_col=0), "n")[:3] == [0, 5, 0]


def test_a_late_number_with_two_readings_is_refused(spark, tmp_path):
    path = with_unsampled_file(tmp_path, "csv", "n;a\n35;x\n", "n;a\n1.000;x\n")
    assert "decimal and thousands" in failure(read(spark, path).collect)


def test_all_of_a_json_list_is_sampled(spark, tmp_path):
    item = json.dumps({"text": "x" * 10_000}) + ","
    path = write_folder(tmp_path, {"a.json": f'[{item * 3400}{{"late": 1}}]'})
    assert column(read(spark, path).where("late is not null"), "late") == [1]


def test_ten_thousand_rows_of_csv_are_sampled_however_long(spark, tmp_path):
    row = f"1,,{'x' * 3000}\n"
    path = write_folder(tmp_path, {"a.csv": f"n,note,text\n{row * 5000}0.5,a note,x\n{row * 1000}"})
    assert read(spark, path).where("note is not null").select("n", "note").collect() == [(0.5, "a note")]
