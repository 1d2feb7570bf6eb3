"""Random edits with faults, crashes and a rival writer, against a model of what `load_dataset` must give."""

import os
import random

import pyarrow as pa
import pyspark
import pytest

from support.edit_model import COLUMNS, Data, Operations
from support.official import load
from support.parquet import parquet_bytes
from support.reading import read
from support.writing import save

RUNS = int(os.environ.get("SPARK_HF_MODEL_RUNS", "2"))
IS_THOROUGH = RUNS > 3
CHANGING_REQUESTS = ("xorb_upload", "xorb_commit", "shard", "commit", "bucket_batch")

EDITS = ["delete", "delete_all", "alter", "compact", *(["update", "merge"] if pyspark.__version__ >= "3.5" else [])]
OTHERS = ["append", "drop", "rename", "filter_over_itself", "compute_over_itself", "copy", "route"]

CARD = """---
configs:
- config_name: default
  data_files:
  - {split: train, path: [rows/z.parquet, rows/a.parquet, rows/a-x.parquet]}
  - {split: test, path: rows/held-*}
---
"""


class Run:
    """One dataset and its model."""

    def __init__(self, spark, hub, name, rng, is_bucket, is_partitioned):
        self.spark, self.hub, self.name, self.rng = spark, hub, name, rng
        self.is_bucket, self.is_partitioned = is_bucket, is_partitioned
        self.path = f"buckets/{name}" if is_bucket else name
        self.operations = Operations(spark, self.path, rng, ["lang"] if is_partitioned else [])
        self.kinds = EDITS + OTHERS + ([] if is_bucket else ["restore"])
        self.log = []
        self.data = Data(COLUMNS, {split: self.operations.new_rows(COLUMNS, 6) for split in ["train", "test"]})
        if is_partitioned:
            for split, rows in self.data.splits.items():
                self.operations.save(self.data, rows, "append", split=split)
        else:
            self.put_files_of_another_writer()

    def put_files_of_another_writer(self):
        schema = pa.schema({"id": pa.int64(), "lang": pa.string(), "score": pa.int64(), "note": pa.int32()})
        rows = [dict(zip(schema.names, row, strict=True)) for rows in self.data.splits.values() for row in rows]
        files = {
            f"rows/{stem}.parquet": parquet_bytes(pa.Table.from_pylist(rows[2 * at : 2 * at + 2], schema))
            for at, stem in enumerate(["z", "a", "a-x", "held-1-b", "held-1", "held-10"])
        }
        (self.hub.put_bucket_files if self.is_bucket else self.hub.put_files)(self.name, files | {"README.md": CARD})

    def step(self, kind, trouble):
        if not self.is_bucket:
            self.operations.commits.append((self.hub.head(self.name), self.data))
        operation = getattr(self.operations, kind)(self.data)
        self.log.append((trouble.__name__, operation.label))
        try:
            outcomes = trouble(self, kind, operation)
        finally:
            self.hub.faults.clear()
        found = self.found_by_connector()
        matching = [data for data in outcomes if data and self.comparable(data) == self.comparable(found)]
        assert matching, (found, outcomes)
        self.data = matching[0]
        self.check_with_load_dataset(found)

    def with_faults(self, kind, operation):
        self.hub.faults.random(0.05, self.rng.randrange(1000), stall_seconds=0.05)
        self.hub.faults.drop(("commit", "merge"), applied=True)
        operation.run()
        return [operation.apply(self.data)]

    def with_crash(self, kind, operation):
        """The job dies at a request that changes something. All of it has landed, or none."""
        first = self.rng.randrange(10)
        self.hub.faults.status(CHANGING_REQUESTS, 400, "Crash", skip=first, applied=self.rng.random() < 0.5)
        self.hub.faults.status(CHANGING_REQUESTS, 400, "Crash", skip=first, times=None)
        try:
            operation.run()
            outcomes = [operation.apply(self.data)]
        except Exception as error:
            assert "Crash" in str(error), str(error)
            outcomes = [self.data, operation.apply(self.data)]
        self.hub.faults.clear()
        if self.is_bucket:
            # Other tools see a bucket whole again after the next write.
            save(read(self.spark, self.path).limit(0), self.path, "append", card=f"{{'step': {len(self.log)}}}")
        return outcomes

    def with_rival(self, kind, operation):
        """Another writer lands just before the commit. The result is that of some order, or the rival's alone."""
        rival_kind = self.rng.choice(["append", self.rng.choice(EDITS), self.rng.choice(self.kinds)])
        rival = getattr(self.operations, rival_kind)(self.data)
        self.log.append(("rival", rival.label))
        ends = []

        def run_rival(request):
            try:
                ends.append(rival.run() and None)
            except Exception as error:
                ends.append(error)

        fault = self.hub.faults.before(("commit", "bucket_batch"), run_rival)
        try:
            operation.run()
        except Exception as error:
            assert ends == [None] and "[HF_" in str(error), (ends, str(error))
            assert not (kind in EDITS and rival_kind == "append"), str(error)
            self.log.append(("refused", str(error)[:200]))
            return [rival.apply(self.data)]
        if not fault.hits:
            return [operation.apply(self.data)]
        assert ends == [None]
        orders = [(rival, operation), (operation, rival)]
        return [(between := first.apply(self.data)) and second.apply(between) for first, second in orders]

    def found_by_connector(self):
        names = [row.split for row in read(self.spark, self.path, list_splits=True).collect()]
        frames = {name: read(self.spark, self.path, split=name) for name in names}
        assert all(frame.dtypes == frames["train"].dtypes for frame in frames.values())
        if self.is_partitioned:
            french = frames["train"].filter("lang = 'fr'").count()
            assert french == frames["train"].filter("concat(lang, '') = 'fr'").count()
        rows = {name: [tuple(row) for row in frame.collect()] for name, frame in frames.items()}
        return Data(tuple(frames["train"].dtypes), rows)

    def comparable(self, data):
        """Partitions load in the order of their folders."""
        in_order = sorted if self.is_partitioned else list
        return data.columns, {split: in_order(rows) for split, rows in data.splits.items()}

    def check_with_load_dataset(self, found):
        loaded = load(self.path, split=None)
        assert {name: [tuple(row.values()) for row in split] for name, split in loaded.items()} == {
            name: rows for name, rows in found.splits.items() if rows
        }
        assert loaded["train"].column_names == [name for name, _ in found.columns]


@pytest.mark.parametrize("seed", range(RUNS))
def test_edits_act_as_if_made_whole_and_in_some_order(spark, hub, repo_id, hasty, seed):
    rng = random.Random(seed)
    if seed % 3 == 1:
        # The dataset then counts as large, and is listed folder by folder.
        hub.settings.tree_page_size = 8
    run = Run(spark, hub, repo_id, rng, is_bucket=seed % 2 == 1, is_partitioned=seed % 4 in (1, 2))
    # The two default runs share the operations between them.
    kinds = run.kinds if IS_THOROUGH else run.kinds[(seed + 1) % 2 :: 2]
    try:
        for kind in rng.sample(kinds, len(kinds)):
            run.step(kind, rng.choice([Run.with_faults, Run.with_crash, Run.with_rival, Run.with_rival]))
    finally:
        print(*run.log, sep="\n")
