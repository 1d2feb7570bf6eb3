"""One family's times as an SVG: a panel of bars for each job."""

import math
from pathlib import Path
from typing import Any

from benchmark.engines import ENGINES
from benchmark.tables import format_seconds

OURS, PEERS, REFERENCES = "#e8890c", "#51698a", "#b9c0ca"
# SQL and Scala would only repeat our bar.
LEFT_OUT = ("ours-sql", "ours-scala")
PANELS_IN_A_ROW = 3


def draw(family: dict[str, Any], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    jobs = family["jobs"]
    timed = [{name: each["seconds"] for name, each in job["engines"].items() if "seconds" in each} for job in jobs]
    names = [name for name in ENGINES if name not in LEFT_OUT and any(name in seconds for seconds in timed)]
    columns = min(PANELS_IN_A_ROW, len(jobs))
    rows = math.ceil(len(jobs) / columns)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart", "font.size": 9}):
        figure = Figure(figsize=(9.5, 0.5 + rows * (0.45 + 0.19 * len(names))), layout="constrained")
        figure.suptitle(f"{family['title']}: seconds, shorter is better", fontweight="bold")
        for index, (job, seconds) in enumerate(zip(jobs, timed, strict=True)):
            panel = figure.add_subplot(rows, columns, index + 1)
            bars = panel.barh(names, [seconds.get(name, 0) for name in names], color=[_color(name) for name in names])
            panel.bar_label(
                bars, [format_seconds(seconds[name]) if name in seconds else "" for name in names], padding=3
            )
            panel.set_title(job["title"], loc="left", fontsize=9, fontweight="bold")
            panel.set_yticks(names, [ENGINES[name].label if index % columns == 0 else "" for name in names])
            panel.set_xticks([])
            panel.tick_params(left=False)
            panel.spines[["top", "right", "bottom"]].set_visible(False)
            panel.margins(x=0.2)
            panel.invert_yaxis()
        figure.savefig(path, metadata={"Date": None})


def _color(engine: str) -> str:
    return OURS if ENGINES[engine].is_ours else REFERENCES if engine in ("polars", "duckdb", "local") else PEERS
