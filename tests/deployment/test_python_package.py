"""The wheel, installed outside the checkout."""

import shutil
import zipfile

import pytest

from deployment.launching import JOBS, SCALA, VERSION, published
from spark_huggingface._jars import jar_for

JAR = f"spark-huggingface_{SCALA}-{VERSION}.jar"
IS_LOADED = "print('loaded:', 'spark_huggingface' in sys.modules)"


@pytest.mark.core
def test_a_script_needs_no_import_in_any_thread_or_context_and_may_log_in_late(installed, hub, trip, logged_out):
    output = installed.run("python", JOBS / "script.py", *trip.arguments, LATE_TOKEN=hub.token)

    assert f"jars: ['{JAR}']" in output
    assert "before logging in:" in output
    trip.check()


def test_the_pyspark_shell_needs_no_import_and_says_which_connector_runs(installed, trip, tmp_path):
    (tmp_path / "pyspark_huggingface.py").touch()
    shutil.copy(JOBS / "steps.py", tmp_path)
    typed = f"import steps; steps.round_trip(spark, *{trip.arguments})\n"

    output = installed.run("pyspark", stdin=typed, PYSPARK_DRIVER_PYTHON_OPTS="-i", PYTHONPATH=tmp_path)

    assert output.count('pyspark_huggingface is installed too. format("huggingface") uses spark-huggingface') == 1
    trip.check()


def test_a_jar_from_packages_is_used_instead_of_the_wheels(installed, packages_arguments, trip):
    output = installed.run("spark-submit", *packages_arguments, JOBS / "supplied_jar.py", *trip.arguments)

    assert f"jars: ['io.github.sparkhf_{JAR}']" in output
    trip.check()


def test_the_jar_works_in_a_child_class_loader_with_the_hook_switched_off(installed, maven_repository, trip):
    job = (JOBS / "child_loader.py", *trip.arguments, published(maven_repository))
    output = installed.run("python", *job, SPARK_HF_AUTOLOAD="0")

    assert "Failed to find" in output.partition("without the connector:")[2]
    trip.check()


def test_the_hook_loads_nothing_until_pyspark_is_imported(installed):
    probe = "import importlib.util, sys; importlib.util.find_spec('pyspark')"
    assert "loaded: False" in installed.run("python", "-c", f"{probe}; {IS_LOADED}")
    assert "loaded: True" in installed.run("python", "-c", f"{probe}; import pyspark; {IS_LOADED}")


def test_importing_the_package_does_not_import_pyspark(installed):
    code = "import sys, spark_huggingface as s; print(s.__version__, {'pyspark', 'datasets'} & set(sys.modules))"
    assert installed.run("python", "-c", code).strip() == f"{VERSION} set()"


def test_a_pyspark_that_the_package_cannot_hook_into_still_imports(installed, tmp_path):
    with zipfile.ZipFile(tmp_path / "pyspark.zip", "w") as archive:
        archive.writestr("pyspark/__init__.py", "class SparkContext: pass")
    code = "import pyspark; print(type(pyspark.__loader__).__name__)"

    output = installed.run("python", "-W", "error", "-c", code, PYTHONPATH=tmp_path / "pyspark.zip")

    assert "spark-huggingface could not start" in output
    assert "zipimporter" in output


@pytest.mark.parametrize(("spark_version", "scala"), [("3.2.4", "2.12.15"), ("3.5.1", "2.13.8"), ("5.0.0", None)])
def test_an_unsupported_spark_is_told_the_supported_ones(spark_version, scala):
    with pytest.raises(RuntimeError, match=rf"support Spark {spark_version}.*3\.3 to 3\.5.*4\.0 to 4\.3"):
        jar_for(spark_version, scala)
