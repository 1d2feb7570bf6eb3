"""The artefacts that users install, and a dataset to try them on."""

import site
import subprocess
import sys
import venv

import pytest

from deployment.launching import ROOT, SCALA, VERSION, Installation
from deployment.round_trip import RoundTrip


def build(target):
    subprocess.run([ROOT / "scripts" / "build", target], check=True)


@pytest.fixture(scope="session")
def maven_repository():
    build("maven")
    return ROOT / "dist" / "maven"


@pytest.fixture(scope="session")
def packages_arguments(maven_repository, tmp_path_factory):
    """`--packages`, with Ivy settings that know only the local repository."""
    folder = tmp_path_factory.mktemp("ivy")
    settings = folder / "settings.xml"
    settings.write_text(
        '<ivysettings><settings defaultResolver="folder"/><resolvers>'
        f'<ibiblio name="folder" m2compatible="true" root="{maven_repository.as_uri()}"/>'
        "</resolvers></ivysettings>"
    )
    return [
        *("--conf", f"spark.jars.ivySettings={settings}", "--conf", f"spark.jars.ivy={folder}"),
        *("--packages", f"io.github.sparkhf:spark-huggingface_{SCALA}:{VERSION}"),
    ]


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A virtual environment with the wheel. It borrows PySpark from the one that runs the tests."""
    build("wheel")
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    wheel = ROOT / "dist" / f"spark_huggingface-{VERSION}-py3-none-any.whl"
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel], check=True)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return Installation(python, folder)


@pytest.fixture
def bare(tmp_path):
    """Spark without the Python package."""
    return Installation(sys.executable, tmp_path)


@pytest.fixture
def trip(hub, new_id):
    return RoundTrip(hub, new_id(), new_id())
