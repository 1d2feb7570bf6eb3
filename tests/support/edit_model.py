"""Each way to change a published dataset, as a call of the connector and as a function on a model of its rows."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

from pyspark.sql import functions as F

import spark_huggingface
from support.reading import read
from support.writing import save, table_name

COLUMNS = (("id", "bigint"), ("lang", "string"), ("score", "bigint"), ("note", "int"))


@dataclass(frozen=True)
class Data:
    """The names and types of the columns, and each split's rows as tuples. Only columns after `score` are altered."""

    columns: tuple
    splits: dict

    def with_rows(self, **splits):
        return replace(self, splits=self.splits | splits)


@dataclass(frozen=True)
class Operation:
    """`apply` gives the model after `run`, or None if that must fail."""

    label: str
    run: Callable
    apply: Callable


class Operations:
    """Makes random operations that suit the data. The first row of `train` is never deleted."""

    def __init__(self, spark, path, rng, partition_by):
        self.spark, self.path, self.rng, self.partition_by = spark, path, rng, partition_by
        self.ids = itertools.count(1)
        self.names = (f"name{number}" for number in itertools.count())
        self.commits = []

    def new_rows(self, columns, count=None):
        ids = itertools.islice(self.ids, count or self.rng.randint(2, 3))
        return [(id, self.rng.choice(["en", "fr"]), id * 10, *[id] * (len(columns) - 3)) for id in ids]

    def append(self, data):
        split, rows = self.rng.choice(list(data.splits)), self.new_rows(data.columns)

        def apply(now):
            return now.with_rows(**{split: now.splits.get(split, []) + rows}) if takes(now, data) else None

        return Operation(f"append {rows} to {split}", lambda: self.save(data, rows, "append", split=split), apply)

    def delete(self, data):
        split, ids = self.some_rows(data)
        return self.statement(f"DELETE FROM {self.table(split)} WHERE id IN {listed(ids)}", without(split, ids))

    def delete_all(self, data):
        split = other_split(data)
        if not data.splits.get(split):
            return self.delete(data)
        ids = [row[0] for row in data.splits[split]]
        return self.statement(f"DELETE FROM {self.table(split)} WHERE id IN {listed(ids)}", without(split, ids))

    def update(self, data):
        split, ids = self.some_rows(data)
        text = f"UPDATE {self.table(split)} SET score = score + 1, lang = 'de' WHERE id IN {listed(ids)}"
        return self.statement(text, changed(split, lambda row: rescored(row, "de") if row[0] in ids else row))

    def merge(self, data):
        split, ids = self.some_rows(data)
        source = [row for row in data.splits[split] if row[0] in ids] + self.new_rows(data.columns)
        view = next(self.names)
        self.frame(data.columns, source).createOrReplaceTempView(view)
        text = (
            f"MERGE INTO {self.table(split)} t USING {view} s ON t.id = s.id "
            "WHEN MATCHED THEN UPDATE SET score = t.score + 1 WHEN NOT MATCHED THEN INSERT *"
        )

        def apply(now):
            if split not in now.splits or not takes(now, data):
                return None
            present = {row[0] for row in now.splits[split]}
            rows = [rescored(row) if row[0] in ids else row for row in now.splits[split]]
            return now.with_rows(**{split: rows + [row for row in source if row[0] not in present]})

        return self.statement(text, apply)

    def alter(self, data):
        name, (last, kind) = next(self.names), data.columns[-1]
        kept = data.columns[:-1]
        choices = [(f"ADD COLUMN {name} INT", (*data.columns, (name, "int")), lambda row: (*row, None))]
        if len(data.columns) > 3:
            choices += [
                (f"RENAME COLUMN {last} TO {name}", (*kept, (name, kind)), lambda row: row),
                (f"ALTER COLUMN {last} TYPE BIGINT", (*kept, (last, "bigint")), lambda row: row),
                (f"DROP COLUMN {last}", kept, lambda row: row[:-1]),
            ]
        clause, columns, change = self.rng.choice(choices)

        def apply(now):
            splits = {split: [change(row) for row in rows] for split, rows in now.splits.items()}
            return Data(columns, splits) if now.columns == data.columns else None

        return self.statement(f"ALTER TABLE {self.table('train')} {clause}", apply)

    def drop(self, data):
        split = other_split(data)

        def apply(now):
            return replace(now, splits={name: rows for name, rows in now.splits.items() if name != split})

        return self.statement(f"DROP TABLE IF EXISTS {self.table(split)}", apply)

    def rename(self, data):
        split, new = other_split(data), next(self.names)
        if split not in data.splits:
            return self.copy(data)

        def apply(now):
            splits = {new if name == split else name: rows for name, rows in now.splits.items()}
            return replace(now, splits=splits) if split in now.splits else None

        return self.statement(f"ALTER TABLE {self.table(split)} RENAME TO {new}", apply)

    def filter_over_itself(self, data):
        split, ids = self.some_rows(data)
        return self.over_itself(split, f"without {ids}", lambda df: df.filter(~df.id.isin(ids)), without(split, ids))

    def compute_over_itself(self, data):
        split, _ = self.some_rows(data)
        apply = changed(split, rescored)
        return self.over_itself(split, "rescored", lambda df: df.withColumn("score", F.col("score") + 1), apply)

    def copy(self, data):
        split = other_split(data)

        def apply(now):
            return now.with_rows(**{split: data.splits["train"]}) if takes(now, data) else None

        def run():
            save(read(self.spark, self.path, config="default"), self.path, "overwrite", config="default", split=split)

        return Operation(f"copy train to {split}", run, apply)

    def route(self, data):
        routed = {split: self.new_rows(data.columns) for split in ["train", other_split(data)]}
        rows = [(*row, split) for split, rows in routed.items() for row in rows]
        with_split = replace(data, columns=(*data.columns, ("split", "string")))

        def apply(now):
            after = {split: now.splits.get(split, []) + rows for split, rows in routed.items()}
            return now.with_rows(**after) if takes(now, data) else None

        return Operation(f"route {rows}", lambda: self.save(with_split, rows, "append", split_column="split"), apply)

    def compact(self, data):
        return Operation("compact", lambda: spark_huggingface.compact(self.path, self.spark), lambda now: now)

    def restore(self, data):
        commit, then = self.rng.choice(self.commits)
        return Operation(
            f"restore {commit}", lambda: spark_huggingface.restore(self.path, commit, self.spark), lambda now: then
        )

    def some_rows(self, data):
        candidates = {split: rows for split, rows in data.splits.items() if rows}
        split = self.rng.choice(list(candidates))
        ids = [row[0] for row in candidates[split] if row[0] != 1]
        return split, self.rng.sample(ids, min(len(ids), self.rng.randint(1, 2))) or [-1]

    def statement(self, text, apply):
        return Operation(text, lambda: self.spark.sql(text), apply)

    def over_itself(self, split, label, change, apply):
        def run():
            frame = change(read(self.spark, self.path, config="default", split=split))
            save(frame, self.path, "overwrite", config="default", split=split)

        return Operation(f"overwrite {split} with itself, {label}", run, apply)

    def table(self, split):
        return table_name(self.spark, self.path, "default", split)

    def frame(self, columns, rows):
        """A query of literals, which starts no Python worker."""
        values = ", ".join(listed(row) for row in rows)
        casts = ", ".join(f"CAST(col{at + 1} AS {kind}) AS {name}" for at, (name, kind) in enumerate(columns))
        return self.spark.sql(f"SELECT {casts} FROM VALUES {values}")

    def save(self, data, rows, mode, **options):
        frame = self.frame(data.columns, rows)
        save(frame, self.path, mode, self.partition_by, config="default", maxRecordsPerFile=2, **options)


def listed(values):
    return "(" + ", ".join("NULL" if value is None else repr(value) for value in values) + ")"


def other_split(data):
    return next((split for split in data.splits if split != "train"), "test")


def takes(now, planned):
    """Whether rows made for the planned columns can be stored. They are cast if a column has been widened."""
    return [name for name, _ in now.columns] == [name for name, _ in planned.columns]


def rescored(row, lang=None):
    return (row[0], lang or row[1], row[2] + 1, *row[3:])


def changed(split, change):
    def apply(now):
        if split not in now.splits:
            return None
        rows = (change(row) for row in now.splits[split])
        return now.with_rows(**{split: [row for row in rows if row]})

    return apply


def without(split, ids):
    return changed(split, lambda row: None if row[0] in ids else row)
