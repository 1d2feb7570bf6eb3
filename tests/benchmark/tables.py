"""The results as Markdown."""

from collections.abc import Callable
from typing import Any

from benchmark.engines import ENGINES
from benchmark.targets import FLAT_GROWTH

Entry = dict[str, Any]


def markdown(results: Entry) -> str:
    setup, link = results["setup"], results["setup"]["link"]
    parts = [
        f"{setup['machine']}; Spark {setup['versions']['pyspark']}; scale {setup['scale']:g}. "
        f"The link adds {link['latency'] * 1000:g} ms a request and {link['connect_latency'] * 1000:g} ms "
        f"a new connection, and carries {link['bytes_per_second'] / 1e6:g} MB/s a connection."
    ]
    for family in results["families"].values():
        jobs = family["jobs"]
        parts.append(f"## {family['title']}")
        if gigabits := jobs[0]["gigabits"]:
            parts.append(f"The link carries {gigabits:g} Gbit/s in all.")
        parts += [
            "Median seconds, warm, with `load` included:",
            _table(jobs, lambda engine: format_seconds(engine["seconds"]), "Target", _time_target),
            "Rationed requests (API calls and resolves) / MB down / MB up:",
            _table(jobs, _traffic, "Target, MB", _bytes_target),
        ]
        if weighed := [job for job in jobs if any(engine.get("memory") for engine in job["engines"].values())]:
            parts += [
                "Peak MB held by the driver and its Python, for a tenth of the rows / for all:",
                _table(weighed, lambda engine: " / ".join(map(_megabytes, engine["memory"])), "Target", _memory_target),
            ]
        parts += [f"**Results differ** in {job['title']}: {text}" for job in jobs for text in job["disagreements"]]
    return "\n\n".join(parts) + "\n"


def format_seconds(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 10 else 1 if seconds < 100 else 0}f}"


def _table(jobs: list[Entry], cell: Callable[[Entry], str], last_title: str, last: Callable[[Entry], str]) -> str:
    names = [name for name in ENGINES if any(name in job["engines"] for job in jobs)]
    rows = [["Job", *(ENGINES[name].label for name in names), last_title], ["---", *["--:"] * len(names), "---"]]
    for job in jobs:
        engines = [job["engines"].get(name) for name in names]
        cells = ["" if engine is None else "failed" if "error" in engine else cell(engine) for engine in engines]
        rows.append([job["title"], *cells, last(job)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _traffic(engine: Entry) -> str:
    if not engine["rationed_requests"]:
        return ""
    down, up = _megabytes(engine["downloaded_bytes"]), _megabytes(engine["uploaded_bytes"])
    return f"{engine['rationed_requests']:,.0f} / {down} / {up}"


def _time_target(job: Entry) -> str:
    return "" if job["fast_enough"] is None else _verdict(format_seconds(job["allowed_seconds"]), job["fast_enough"])


def _bytes_target(job: Entry) -> str:
    return "" if job["lean_enough"] is None else _verdict(_megabytes(job["allowed_bytes"]), job["lean_enough"])


def _memory_target(job: Entry) -> str:
    if not (memory := job["engines"].get("ours", {}).get("memory")):
        return ""
    return _verdict(_megabytes(memory[0] * FLAT_GROWTH), memory[1] <= memory[0] * FLAT_GROWTH)


def _verdict(limit: str, met: bool) -> str:
    return f"{limit}: {'met' if met else '**missed**'}"


def _megabytes(count: float) -> str:
    return f"{count / 1e6:,.{1 if count < 10e6 else 0}f}"
