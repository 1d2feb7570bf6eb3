"""The job that every way of deploying must do."""

from dataclasses import dataclass

from localhub import LocalHub
from support.official import load_rows
from support.parquet import parquet_bytes


@dataclass
class RoundTrip:
    """Jobs copy the rows with `label = 1` from the private repo `source` to `target`."""

    hub: LocalHub
    source: str
    target: str
    rows = tuple({"id": id, "label": id % 2, "text": f"row {id}"} for id in range(800))

    def __post_init__(self):
        self.hub.create_repo(self.source, private=True)
        shards = [self.rows[start : start + 100] for start in range(0, len(self.rows), 100)]
        columns = [{name: [row[name] for row in shard] for name in shard[0]} for shard in shards]
        files = {f"data/train-{index:05}-of-00008.parquet": parquet_bytes(data) for index, data in enumerate(columns)}
        self.hub.put_files(self.source, files)

    @property
    def arguments(self):
        return [self.source, self.target]

    @property
    def expected(self):
        return [row for row in self.rows if row["label"] == 1]

    def check(self, suffix=""):
        assert load_rows(self.target + suffix, token=self.hub.token) == self.expected
