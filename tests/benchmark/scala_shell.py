"""A spark-shell that times Scala code, leaving out the time to compile it."""

import json
import subprocess
from pathlib import Path

from benchmark.jobs import Timed

MARK = "outcome:"


def arguments(*values: object) -> str:
    """Texts and numbers as Scala spells them."""
    return ", ".join(map(json.dumps, values))


class ScalaShell:
    def __init__(self, settings: dict[str, str]) -> None:
        import pyspark

        from spark_huggingface._jars import jar_for

        command = [
            str(Path(pyspark.__file__).parent / "bin" / "spark-shell"),
            "--jars",
            str(jar_for(pyspark.__version__)),
        ]
        for key, value in settings.items():
            command += ["--conf", f"{key}={value}"]
        self._shell = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def time(self, expression: str) -> Timed:
        """The result holds the rows if the expression gives an array of them."""
        # A second line marks the end even if the first does not compile. The echo never shows a whole mark.
        mark = f'"{MARK[:-1]}" + ":"'
        self._shell.stdin.write(
            f"{{ val started = System.nanoTime; val value: Any = {expression}; "
            "val seconds = (System.nanoTime - started) / 1e9; "
            "val rows = value match { case rows: Array[org.apache.spark.sql.Row] => "
            'rows.map(_.json).mkString("[", ",", "]"); case _ => "null" }; '
            f'println({mark} + "[" + seconds + "," + rows + "]") }}\n'
            f"println({mark})\n"
        )
        self._shell.stdin.flush()
        outcome, other_lines = "", []
        for line in self._shell.stdout:
            _, marked, rest = line.strip().partition(MARK)
            if marked and not rest:
                break
            outcome = rest or outcome
            other_lines.append(line)
        if not outcome:
            raise RuntimeError("".join(other_lines[-60:]))
        seconds, rows = json.loads(outcome)
        return Timed(seconds, None if rows is None else {"rows": rows})

    def stop(self) -> None:
        self._shell.communicate(":quit\n")
