"""Random writes by every route, with stale DataFrames and crashes, against a model of what `load_dataset` must give."""

import contextlib
import itertools
import json
import os
import random
from dataclasses import dataclass, field

import pytest

from support.connect import connect_session
from support.official import load
from support.parquet import parquet_bytes
from support.reading import column, read
from support.writing import numbers, save, table_name

RUNS = int(os.environ.get("SPARK_HF_MODEL_RUNS", "3"))
# Only longer runs take each route twice and crash at every request: a bucket's rerun first waits for the dead writer.
IS_THOROUGH = RUNS > 3
CHANGING_REQUESTS = ("xorb_upload", "xorb_commit", "shard", "commit", "bucket_batch")
NEVER = 10**6


@dataclass
class Split:
    """A split, the two ways to name it, and what it must hold."""

    path: str
    config: str = "default"
    name: str = "train"
    # A path with options that name the same split. `save` and `load` use it half of the time.
    alias: tuple | None = None
    # The options without which a first write would put it elsewhere.
    placing: dict = field(default_factory=dict)
    rows: list = field(default_factory=list)
    is_partitioned: bool = False
    writes: int = 0

    def address(self, rng):
        path, options = self.alias if self.alias and rng.random() < 0.5 else (self.path, {"config": self.config})
        return path, options | {"split": self.name}

    def holds(self, found, rows):
        return sorted(found) == sorted(rows) if self.is_partitioned else found == rows


def named_configs(hub, repo_id):
    card = "---\nconfigs:\n- {config_name: plain, default: true, data_files: plain/part-*}\n---\n"
    hub.put_files(repo_id, {"README.md": card, "plain/part-9.parquet": parquet_bytes({"id": [1, 2]})})
    return [
        Split(repo_id, "plain", alias=(repo_id, {}), rows=[1, 2]),
        Split(repo_id, "plain", "test", alias=(repo_id, {})),
        Split(repo_id, "other"),
    ]


def overlapping_configs(hub, repo_id):
    """`default` spans the others."""
    globs = {"default": "data/*/*", "a": "data/a/*", "b": "data/b/*"}
    entries = "".join(f"- {{config_name: {name}, data_files: {glob}}}\n" for name, glob in globs.items())
    files = {"data/a/000.parquet": parquet_bytes({"id": [1, 2]}), "data/b/zz.parquet": parquet_bytes({"id": [3]})}
    hub.put_files(repo_id, files | {"README.md": f"---\nconfigs:\n{entries}---\n"})
    return [
        Split(repo_id, "a", rows=[1, 2]),
        Split(repo_id, "b", rows=[3]),
        Split(repo_id, "c", placing={"data_dir": "data/c"}),
    ]


def bucket_stages(hub, bucket_id):
    root = f"buckets/{bucket_id}"
    return [
        Split(f"{root}/{stage}", name=name, alias=(root, {"data_dir": stage}))
        for stage, name in [("raw", "train"), ("clean", "train"), ("clean", "test")]
    ]


class Run:
    """One dataset and its model."""

    def __init__(self, spark, connect, hub, splits, rng, folder):
        self.spark, self.connect, self.hub = spark, connect, hub
        self.splits, self.rng, self.folder = splits, rng, folder
        self.starts = itertools.count(10, 10)
        self.held = []
        self.log = []

    def step(self, route):
        split = self.rng.choice(self.splits)
        session = self.connect if route == "connect" else self.spark
        if split.rows:
            self.held.append((self.load(session, split).filter("id > 0"), split, split.writes))
        stale = [(frame, of) for frame, of, writes in self.held if frame.sparkSession is session and writes < of.writes]
        if stale and route != "stream":
            self.refuse_stale(route, *self.rng.choice(stale))

        start = next(self.starts)
        new = list(range(start, start + self.rng.randint(1, 3)))
        kind = "append" if route == "stream" else self.rng.choice(["append", "append", "overwrite", "rewrite"])
        if kind == "rewrite" and len(split.rows) > 1:
            gone = self.rng.choice(split.rows)
            after = [row for row in split.rows if row != gone]
            self.change(route, split, "overwrite", lambda: self.load(session, split).filter(f"id != {gone}"), after)
        elif kind == "append":
            self.change(route, split, kind, lambda: self.new_rows(session, route, new), split.rows + new)
        else:
            self.change(route, split, "overwrite", lambda: self.new_rows(session, route, new), new)

    def load(self, session, split):
        path, options = split.address(self.rng)
        return read(session, path, **options)

    def new_rows(self, session, route, values):
        if route != "stream":
            return numbers(session, values[0], values[-1] + 1, 2)
        source = self.folder / str(values[0])
        if not source.exists():
            source.mkdir()
            (source / "0.json").write_text("".join(json.dumps({"id": value}) + "\n" for value in values))
        return session.readStream.schema("id bigint").json(str(source))

    def refuse_stale(self, route, frame, split):
        self.log.append(("stale", route, split.path, split.config, split.name))
        with pytest.raises(Exception, match="HF_STALE_READ"):
            self.write(route, split, "overwrite", frame, f"stale-{len(self.log)}", [])

    def change(self, route, split, mode, rows, after):
        """Sometimes the job dies at a request that changes something, and is rerun until it succeeds."""
        partition_by = ["id"] if mode == "overwrite" and self.rng.random() < 0.3 else []
        split.is_partitioned |= bool(partition_by)
        crashes = self.rng.random() < 0.4
        self.log.append((mode, route, split.path, split.config, split.name, after, partition_by, crashes))
        job = f"job-{len(self.log)}"
        for first in self.crash_points() if crashes else [NEVER]:
            self.hub.faults.status(CHANGING_REQUESTS, 400, "Crash", skip=first, applied=self.rng.random() < 0.5)
            self.hub.faults.status(CHANGING_REQUESTS, 400, "Crash", skip=first, times=None)
            try:
                self.write(route, split, mode, rows(), job, partition_by)
                break
            except Exception as error:
                assert "Crash" in str(error), str(error)
            finally:
                self.hub.faults.clear()
            found = self.found_by_connector(split)
            assert split.holds(found, split.rows) or split.holds(found, after), found
            if route == "sql" and mode == "append" and split.holds(found, after):
                break  # INSERT has no write_id.
        if crashes:
            # A bucket write that is published but could not tidy up leaves that to the next, even one without rows.
            save(numbers(self.spark, 0, 0), split.path, "append", config=split.config, split=split.name)
        split.rows = after
        split.writes += 1

    def crash_points(self):
        return itertools.count() if IS_THOROUGH else [self.rng.randrange(10), NEVER]

    def found_by_connector(self, split):
        try:
            return column(self.load(self.spark, split))
        except Exception as error:
            assert "NOT_FOUND" in str(error) or "HF_NO_DATA_FILES" in str(error), str(error)
            return []

    def write(self, route, split, mode, rows, job, partition_by):
        path, address = split.address(self.rng)
        session = rows.sparkSession
        if route == "stream":
            writer = rows.writeStream.format("huggingface").options(**split.placing, split=split.name)
            writer = writer.option("config", split.config).option("checkpointLocation", str(self.folder / job))
            writer.trigger(availableNow=True).start(split.path).awaitTermination()
            return
        options = split.placing | {"write_id": job}
        table = table_name(session, split.path, split.config, split.name)
        if route in ("save", "connect"):
            save(rows, path, mode, partition_by, **address, **options)
        elif route == "saveAsTable":
            rows.write.saveAsTable(table, mode=mode, partitionBy=partition_by or None, **options)
        elif route == "writeTo":
            writer = rows.writeTo(table).options(**options)
            if partition_by:
                writer = writer.partitionedBy(rows["id"])
            (writer.append if mode == "append" and split.rows else writer.createOrReplace)()
        else:
            rows.createOrReplaceTempView("model_rows")
            if split.rows and not partition_by:
                start = f"INSERT {'INTO' if mode == 'append' else 'OVERWRITE'} {table}"
            else:
                listed = ", ".join(f"{key} '{value}'" for key, value in options.items())
                start = (
                    f"CREATE OR REPLACE TABLE {table} {'PARTITIONED BY (id)' * len(partition_by)} OPTIONS ({listed}) AS"
                )
            session.sql(f"{start} SELECT * FROM model_rows")

    def check(self, is_spanned):
        for path, config in {(split.path, split.config) for split in self.splits if split.rows}:
            found = {name: list(rows["id"]) for name, rows in load(path, config, split=None).items()}
            own = [split for split in self.splits if split.rows and (split.path, split.config) == (path, config)]
            assert set(found) == {split.name for split in own}
            assert all(split.holds(found[split.name], split.rows) for split in own), (config, found)
        if is_spanned:
            everything = sorted(row for split in self.splits for row in split.rows)
            assert sorted(load(self.splits[0].path)["id"]) == everything


@pytest.mark.parametrize("seed", range(RUNS))
def test_every_config_equals_the_model_after_each_write(spark, hub, repo_id, tmp_path, hasty, seed):
    rng = random.Random(seed)
    layout = [named_configs, overlapping_configs, bucket_stages][seed % 3]
    routes = ["save", "writeTo", "saveAsTable", "sql", "stream"]
    with contextlib.ExitStack() as stack:
        connect = None if spark.version.startswith("3.") else stack.enter_context(connect_session(spark))
        routes += ["connect"] if connect else []
        run = Run(spark, connect, hub, layout(hub, repo_id), rng, tmp_path)
        try:
            steps = routes * 2 if IS_THOROUGH else routes
            for route in rng.sample(steps, len(steps)):
                run.step(route)
                run.check(is_spanned=layout is overlapping_configs)
        finally:
            print(*run.log, sep="\n")
