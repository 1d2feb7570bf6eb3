"""Seeded datasets, laid out as `push_to_hub` lays them out and kept on disk between runs."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

CACHE = Path(__file__).parents[2] / ".cache" / "benchmark"


@dataclass(frozen=True)
class Data:
    """The name stands for the content in the cache: change it when the content changes."""

    name: str
    # Makes the rows that have these ids.
    generate: Callable[[np.random.Generator, np.ndarray], pa.Table]
    rows: int
    files: int
    row_group_rows: int | None = None
    # Whether a smaller scale means fewer files rather than smaller ones.
    scales_by_files: bool = False
    # For formats other than Parquet: the end of each file's name, and what writes a table there.
    suffix: str = ".parquet"
    write: Callable[[pa.Table, Path], object] | None = None
    pattern: str = "data/train-*"

    def folder(self, scale: float, seed: int = 0) -> Path:
        files = max(1, round(self.files * scale)) if self.scales_by_files else self.files
        rows = max(files, round(self.rows * scale))
        folder = CACHE / "data" / f"{self.name}-{rows}-rows-{files}-files-seed-{seed}"
        if not folder.exists():
            print(f"Generating {folder.name}", flush=True)
            unfinished = folder.with_name(f"{folder.name}.unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            self._write_dataset(unfinished, rows, files, seed)
            unfinished.rename(folder)
        return folder

    def _write_dataset(self, folder: Path, rows: int, files: int, seed: int) -> None:
        import datasets
        from datasets.info import DatasetInfosDict
        from huggingface_hub import DatasetCardData

        (folder / "data").mkdir(parents=True)
        arrow_bytes = 0
        for index, ids in enumerate(np.array_split(np.arange(rows), files)):
            table = self.generate(np.random.default_rng([seed, index]), ids)
            arrow_bytes += table.nbytes
            shard = datasets.Dataset(table, fingerprint="unused")
            path = folder / "data" / f"train-{index:05d}-of-{files:05d}{self.suffix}"
            if self.write:
                self.write(table, path)
            else:
                shard.to_parquet(path, batch_size=self.row_group_rows)

        card = DatasetCardData(
            configs=[{"config_name": "default", "data_files": [{"split": "train", "path": self.pattern}]}]
        )
        if not self.write:
            info = datasets.DatasetInfo(
                features=shard.features,
                splits=datasets.SplitDict(train=datasets.SplitInfo("train", arrow_bytes, rows)),
                download_size=sum(path.stat().st_size for path in data_files(folder)),
                dataset_size=arrow_bytes,
            )
            DatasetInfosDict({"default": info}).to_dataset_card_data(card)
        (folder / "README.md").write_text(f"---\n{card}\n---\n")


def data_files(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / "data").rglob("*") if path.is_file())
