"""What a family of jobs is made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from benchmark.data import Data
from benchmark.targets import Target
from localhub import LocalHub

# Engines agree on a job if their results are equal under every key that they share.
Result = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """The places for one run. Every run gets new ones, so that it starts with a cold cache."""

    # The job's data, as a repo and as a local folder. Both hold README.md and data/.
    repo_id: str
    folder: Path
    # An id for a new repo or bucket, and an empty local folder.
    destination: str
    scratch: Path


class Timed(NamedTuple):
    """Returned by a step that measures itself."""

    seconds: float
    result: Result | None
    # Peak bytes held for a tenth of the data, and for all of it.
    memory: tuple[int, int] | None = None


# Runs in the engine's process, on what its `start` returned: for most, a SparkSession.
Step = Callable[[Any, Trial], Result | Timed | None]


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    data: Data
    # What is timed, by engine name. Other engines sit the job out.
    steps: Mapping[str, Step]
    # For steps that return nothing: the same work with a result, done once in the warm-up.
    checks: Mapping[str, Step] = field(default_factory=dict)
    targets: Sequence[Target] = ()
    # The most that we may transfer, given the local folder, and the figure of a run that this limits.
    allowed_bytes: Callable[[Path], int] | None = None
    limited: str = "downloaded_bytes"
    # The timed runs that are made even if they overrun the budget.
    least_runs: int = 1
    # Gives every run data of another seed, so that no upload is deduplicated.
    fresh_data: bool = False
    # Whether the data is put on the Hub, and not only on local disk.
    reads_repo: bool = True
    # The cap on all connections together, in Gbit/s, unless the command line gives one.
    gigabits: float | None = None
    # Runs the step once off the clock, on the same repo, so that an engine may remember it.
    times_second_run: bool = False
    # Both run beside the Hub, untimed. The outcome is added to the step's result.
    prepare: Callable[[LocalHub, Trial], object] | None = None
    outcome: Callable[[LocalHub, Trial], Result] | None = None
