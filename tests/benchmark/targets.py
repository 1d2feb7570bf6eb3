"""Speed targets. Each turns the peers' median seconds into the most that we may take."""

from collections.abc import Callable, Mapping

# None when an engine that it needs did not run.
Target = Callable[[Mapping[str, float]], float | None]

# Memory counts as flat if ten times the data takes no more than this factor.
FLAT_GROWTH = 1.25

SPARK_PEERS = ("peer", "peer-tuned", "peer-2.0", "download", "upload")


def times_faster_than(factor: float, *engines: str) -> Target:
    """Measured against the fastest of the engines."""
    return lambda seconds: min((seconds[name] / factor for name in engines if name in seconds), default=None)


def near_local_disk(seconds: Mapping[str, float]) -> float | None:
    return seconds["local"] * 1.15 + 0.3 if "local" in seconds else None


def either(*targets: Target) -> Target:
    return lambda seconds: max(_limits(targets, seconds), default=None)


def strictest(targets: list[Target], seconds: Mapping[str, float]) -> float | None:
    return min(_limits(targets, seconds), default=None)


def _limits(targets: tuple[Target, ...] | list[Target], seconds: Mapping[str, float]) -> list[float]:
    return [limit for target in targets if (limit := target(seconds)) is not None]


HALF_THE_FASTER_PEER = times_faster_than(2, *SPARK_PEERS)
READ_TARGET = either(HALF_THE_FASTER_PEER, near_local_disk)
