"""An engine's process, and the handle through which the benchmark drives it."""

from __future__ import annotations

import os
import subprocess
import sys
import time
import traceback
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from benchmark.engines import ENGINES, Engine
from benchmark.families import all_families
from benchmark.jobs import Job, Timed, Trial


class StepFailed(Exception):
    pass


class Worker:
    def __init__(self, engine: Engine, spark_settings: dict[str, str], folder: Path, log: Path) -> None:
        self._connection, theirs = Pipe()
        path = os.pathsep.join(map(str, engine.import_path()))
        with theirs, log.open("w") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "benchmark.worker", engine.name, str(theirs.fileno())],
                env={**os.environ, **engine.environment, "PYTHONPATH": path, "PYSPARK_PYTHON": sys.executable},
                cwd=folder,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self._connection.send({**spark_settings, **engine.settings})

    def run(self, job: Job, trial: Trial, *, check: bool) -> Timed:
        try:
            self._connection.send((job.name, trial, check))
            answer = self._connection.recv()
        except (EOFError, OSError) as error:
            raise StepFailed("The engine's process ended") from error
        if isinstance(answer, str):
            raise StepFailed(answer)
        return answer

    def close(self) -> None:
        self._connection.close()
        self._process.wait()


def _serve(engine: Engine, connection: Connection) -> None:
    jobs = {job.name: job for family in all_families().values() for job in family.JOBS}
    session = engine.start(connection.recv())
    last_repo_id = None
    try:
        while True:
            name, trial, check = connection.recv()
            if last_repo_id not in (None, trial.repo_id):
                engine.delete_downloads(session)
            last_repo_id = trial.repo_id
            step = (check and jobs[name].checks.get(engine.name)) or jobs[name].steps[engine.name]
            started = time.perf_counter()
            try:
                result = step(session, trial)
                answer = result if isinstance(result, Timed) else Timed(time.perf_counter() - started, result)
            except Exception as error:
                traceback.print_exc()
                answer = f"{type(error).__name__}: {error}"
            connection.send(answer)
    except EOFError:
        pass
    finally:
        if hasattr(session, "stop"):
            session.stop()


if __name__ == "__main__":
    _serve(ENGINES[sys.argv[1]], Connection(int(sys.argv[2])))
