"""The step of the wheel's build that compiles both jars and puts them in the package."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class JarsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        subprocess.run([sys.executable, root / "scripts" / "sbt", "+package"], check=True)
        for scala in ("2.12", "2.13"):
            name = f"spark-huggingface_{scala}-{self.metadata.version}.jar"
            jar = root / "scala" / "target" / f"scala-{scala}" / name
            build_data["force_include"][str(jar)] = f"spark_huggingface/jars/{name}"
