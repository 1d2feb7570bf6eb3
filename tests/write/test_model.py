"""Random writers, modes and faults against a simple model of what the dataset should hold."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.official import load
from support.writing import numbers, save

SPLITS = [("default", "train"), ("default", "train_extra"), ("other", "train")]
MODES = ["append", "append", "overwrite", "error", "ignore"]


def apply(rows, mode, new):
    """The split after a write, or None if the write must fail."""
    if mode == "append":
        return rows + new
    if mode == "overwrite" or not rows:
        return new
    return rows if mode == "ignore" else None


def serial_outcomes(model, writes):
    """What the dataset may hold, and which writes may have failed, if they took effect in some order."""
    for order in itertools.permutations(writes):
        state, failed = dict(model), set()
        for write in order:
            split, mode, new = write
            after = apply(state[split], mode, tuple(new))
            if after is None:
                failed.add(write)
            else:
                state[split] = after
        yield state, failed


def loaded(repo_id, configs):
    found = dict.fromkeys(SPLITS, ())
    for config in configs:
        for name, split in load(repo_id, config, split=None).items():
            found[config, name] = tuple(split["id"])
    return found


@pytest.mark.parametrize("seed", [1, 2])
def test_concurrent_writes_under_faults_act_as_if_made_in_some_order(spark, hub, repo_id, seed):
    rng = random.Random(seed)
    hub.settings.xet = seed % 2 == 1
    model = dict.fromkeys(SPLITS, ())
    starts = itertools.count(0, 10)

    def attempt(write, options):
        (config, split), mode, new = write
        try:
            save(numbers(spark, new.start, new.stop, 2), repo_id, mode, config=config, split=split, **options)
        except Exception as error:
            assert "already holds data" in str(error)
            return write

    for _ in range(2):
        writes = [
            (rng.choice(SPLITS), rng.choice(MODES), range(start, start + rng.randint(1, 5)))
            for start in itertools.islice(starts, 3)
        ]
        options = [{"maxRecordsPerFile": 1, "max_operations_per_commit": rng.choice([3, 1000])} for _ in writes]
        hub.faults.random(0.08, rng.randrange(1000), stall_seconds=0.05)
        hub.faults.status("commit", rng.choice([409, 412, 500]))
        hub.faults.drop(("commit", "merge"), applied=True, skip=rng.randrange(3))
        with ThreadPoolExecutor(len(writes)) as pool:
            failed = set(pool.map(attempt, writes, options)) - {None}
        hub.faults.clear()

        outcomes = list(serial_outcomes(model, writes))
        model = loaded(repo_id, {config for (config, _), rows in outcomes[0][0].items() if rows})
        assert (model, failed) in outcomes
