"""The dictionaries of string columns, as pyarrow reads them."""

import random

import pyarrow as pa

from support.writing import parquet_file, save

ROWS = 6000


def test_strings_keep_their_values_and_bounds_whatever_becomes_of_the_dictionary(spark, hub, repo_id):
    rng = random.Random(7)
    words = ["", *("".join(rng.choices("aé\0z", k=rng.randrange(1, 30))) for _ in range(150))]
    distinct = [f"same start {rng.random()} same end" for _ in range(ROWS)]
    columns = {
        "few": [rng.choice([None, *words]) for _ in range(ROWS)],
        "one": ["only"] * ROWS,
        "distinct": distinct,
        "outgrown": [rng.choice(words[:5]) for _ in range(ROWS // 2)] + distinct[ROWS // 2 :],
        "overfilled": ["a"] * 1500 + ["z" * 9000] + ["b"] * (ROWS - 1501),
        "late": [None] * (ROWS - 1) + ["last"],
    }
    frame = spark.createDataFrame(list(zip(*columns.values(), strict=True)), list(columns)).coalesce(1)
    save(frame, repo_id, data_page_size=4000, dictionary_pagesize_limit=8000, row_group_size=4000)

    file = parquet_file(hub, repo_id)
    assert file.read().equals(pa.table(columns))
    first = {name: file.metadata.row_group(0).column(index) for index, name in enumerate(columns)}
    with_dictionary = [name for name, chunk in first.items() if chunk.has_dictionary_page]
    assert with_dictionary == ["few", "one", "outgrown", "overfilled"]
    for name in ("few", "one", "distinct", "outgrown"):
        present = [value for value in columns[name][:4000] if value is not None]
        assert (first[name].statistics.min, first[name].statistics.max) == (min(present), max(present))
