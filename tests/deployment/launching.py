"""Starts Python and Spark's commands as a user would, outside the checkout."""

import contextlib
import itertools
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pyspark

ROOT = Path(__file__).parents[2]
JOBS = Path(__file__).parent / "jobs"
VERSION = (ROOT / "VERSION").read_text().strip()
SPARK_HOME = Path(pyspark.__file__).parent
IS_SPARK_3 = pyspark.__version__.startswith("3.")
SCALA, OTHER_SCALA = ("2.12", "2.13") if IS_SPARK_3 else ("2.13", "2.12")

_log_numbers = itertools.count()
_QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dsparkhf.pauseScale=0.02"
_SPARK_DEFAULTS = """
spark.master local[2]
spark.ui.enabled false
spark.ui.showConsoleProgress false
spark.sql.catalogImplementation in-memory
spark.sql.shuffle.partitions 2
spark.connect.grpc.binding.address 127.0.0.1
"""


def published(repository, scala=SCALA, ending=".jar"):
    name = f"spark-huggingface_{scala}"
    return repository / "io" / "github" / "sparkhf" / name / VERSION / f"{name}-{VERSION}{ending}"


@dataclass
class Installation:
    python: Path
    folder: Path

    def __post_init__(self):
        # A local cluster writes into Spark's home, so it gets one of its own.
        self.home = self.folder / "spark"
        (self.home / "conf").mkdir(parents=True)
        (self.home / "conf" / "spark-defaults.conf").write_text(_SPARK_DEFAULTS)
        for name in ("bin", "jars", "python"):
            (self.home / name).symlink_to(SPARK_HOME / name)

    def run(self, command, *arguments, stdin="", **variables):
        """Runs `python` or a command of Spark's to a good end, and returns all that it printed."""
        log = self.folder / f"{next(_log_numbers)}.log"
        with (
            self.start(command, *arguments, log=log, **variables) as process,
            contextlib.suppress(subprocess.TimeoutExpired),
        ):
            process.communicate(stdin, timeout=300)
        assert process.returncode == 0, f"{log} ends with: {log.read_text()[-5000:]}"
        return log.read_text()

    @contextlib.contextmanager
    def start(self, command, *arguments, log, **variables):
        """A variable set to None is removed. The process and its children end with the block."""
        environment = os.environ | {
            "SPARK_HOME": self.home,
            "SPARK_CONF_DIR": None,
            "SPARK_SCALA_VERSION": SCALA,
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "PYSPARK_PYTHON": self.python,
            "PYTHONPATH": JOBS,
            "JAVA_TOOL_OPTIONS": _QUICK_JVM,
            **variables,
        }
        output = log.open("w")
        process = subprocess.Popen(
            [self.python if command == "python" else SPARK_HOME / "bin" / command, *map(str, arguments)],
            cwd=self.folder,
            env={name: str(value) for name, value in environment.items() if value is not None},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        with output, process:
            try:
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
