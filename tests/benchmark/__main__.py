"""Runs the chosen engines on the chosen jobs, one after another, and writes the results."""

import argparse
import json
import sys
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from benchmark import chart, duck, tables
from benchmark.data import CACHE
from benchmark.engines import ENGINES
from benchmark.families import all_families
from benchmark.results import describe_job, describe_setup
from benchmark.runner import Measurement, Plan, measure
from localhub import Link


def parse_arguments() -> argparse.Namespace:
    jobs = "\n".join(f"  {name}: {' '.join(job.name for job in each.JOBS)}" for name, each in all_families().items())
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog=f"families and their jobs:\n{jobs}\n\nengines:\n  {' '.join(ENGINES)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("jobs", nargs="*", default=["*"], help="families or jobs, by name or glob (default: all)")
    add("--engines", nargs="+", default=["*"], metavar="NAME", help="by name or glob (default: all)")
    add("--scale", type=float, default=1, help="multiplies the size of the data (default: %(default)s)")
    add("--repeats", type=int, default=3, help="the most timed runs of a job (default: %(default)s)")
    add("--budget", type=float, default=1.5, help="seconds after which a job is not run again (default: %(default)s)")
    add("--latency", type=float, default=30, help="ms a request, and twice that a connection (default: %(default)s)")
    add("--bandwidth", type=float, default=100, help="MB/s a connection (default: %(default)s)")
    add("--gigabits", type=float, help="Gbit/s of all connections, or 0 for no cap (default: as the job asks)")
    add("--memory", default="2g", help="the JVM's heap (default: %(default)s)")
    add("--conf", action="append", default=[], metavar="KEY=VALUE", help="a Spark setting for every engine")
    add("--output", type=Path, default=CACHE / "results", help="folder for results and logs")
    return parser.parse_args()


def plan_from(arguments: argparse.Namespace) -> Plan:
    latency = arguments.latency / 1000
    settings = {
        "spark.master": "local[*]",
        "spark.driver.memory": arguments.memory,
        # A JVM that is out of memory may hang.
        "spark.driver.extraJavaOptions": "-XX:+ExitOnOutOfMemoryError",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        **dict(setting.split("=", 1) for setting in arguments.conf),
    }
    link = Link(latency, 2 * latency, arguments.bandwidth * 1e6)
    output = arguments.output.resolve()
    return Plan(link, arguments.scale, arguments.repeats, arguments.budget, settings, output, arguments.gigabits)


def chosen(patterns: list[str], *names: str) -> bool:
    return any(fnmatch(name, pattern) for name in names for pattern in patterns)


def save(measurements: dict[str, dict[str, Measurement]], plan: Plan) -> dict[str, Any]:
    results: dict[str, Any] = {"setup": describe_setup(plan), "families": {}}
    for name, family in all_families().items():
        jobs = [describe_job(job, measurements[job.name], plan) for job in family.JOBS if job.name in measurements]
        if jobs:
            results["families"][name] = {"title": family.TITLE, "jobs": jobs}
    (plan.output / "results.json").write_text(json.dumps(results, indent=1))
    (plan.output / "results.md").write_text(tables.markdown(results))
    return results


def main() -> None:
    arguments = parse_arguments()
    plan = plan_from(arguments)
    plan.output.mkdir(parents=True, exist_ok=True)
    jobs = [job for name, each in all_families().items() for job in each.JOBS if chosen(arguments.jobs, name, job.name)]

    measurements: dict[str, dict[str, Measurement]] = defaultdict(dict)
    results = None
    for name, engine in ENGINES.items():
        own_jobs = [job for job in jobs if name in job.steps]
        if own_jobs and chosen(arguments.engines, name):
            if name == "duckdb" and not duck.is_installed():
                print(f"Skipping DuckDB. To install it: {duck.INSTALL}")
                continue
            for job_name, measurement in measure(engine, own_jobs, plan).items():
                measurements[job_name][name] = measurement
            # After each engine, so that an interrupted run keeps what it has.
            results = save(measurements, plan)
    if results is None:
        sys.exit("No job runs on those engines. See --help for their names.")

    for name, family in results["families"].items():
        chart.draw(family, plan.output / f"{name}.svg")
    print(f"\n{tables.markdown(results)}\nResults, charts and logs are in {plan.output}")
    described = [job for family in results["families"].values() for job in family["jobs"]]
    if any(job["disagreements"] or any("error" in each for each in job["engines"].values()) for job in described):
        sys.exit("An engine failed, or engines gave different results.")


if __name__ == "__main__":
    main()
