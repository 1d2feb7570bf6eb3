"""The Maven artefacts, used from Scala."""

import subprocess
import zipfile
from xml.etree import ElementTree

import pytest

from deployment.launching import JOBS, OTHER_SCALA, ROOT, SCALA, SPARK_HOME, VERSION, published


@pytest.mark.core
def test_the_scala_example_runs_with_packages(bare, packages_arguments, trip):
    example = ROOT / "examples" / "scala" / "target" / f"scala-{SCALA}" / f"example_{SCALA}-{VERSION}.jar"

    output = bare.run(
        "spark-submit", *packages_arguments, "--class", "FilterDataset", example, trip.source, "label = 1", trip.target
    )

    assert f"Published 400 rows to {trip.target}" in output
    trip.check()


def test_a_java_program_runs_with_jars(bare, maven_repository, trip):
    libraries = f"{SPARK_HOME}/jars/*:{published(maven_repository)}"
    subprocess.run(["javac", "-proc:none", "-cp", libraries, "-d", bare.folder, JOBS / "CopyRows.java"], check=True)
    with zipfile.ZipFile(bare.folder / "job.jar", "w") as jar:
        jar.write(bare.folder / "CopyRows.class", "CopyRows.class")

    output = bare.run(
        "spark-submit", "--jars", published(maven_repository), "--class", "CopyRows", "job.jar", *trip.arguments
    )

    assert "splits: 1" in output
    trip.check()


@pytest.mark.core
def test_the_jar_for_the_other_scala_names_the_right_one(bare, maven_repository):
    output = bare.run("spark-submit", "--jars", published(maven_repository, OTHER_SCALA), JOBS / "wrong_jar.py")

    failures = output.split("refused:")[1:]
    # Spark 3 cannot even load the other jar's catalog, which has procedures.
    expected = [True, True, SCALA == "2.13"]
    assert [f"needs spark-huggingface_{SCALA}" in failure for failure in failures] == expected, output


@pytest.mark.parametrize("scala", ["2.12", "2.13"])
def test_a_release_has_its_licence_sources_and_docs_and_names_no_address_of_its_own(maven_repository, scala):
    pom = ElementTree.parse(published(maven_repository, scala, ".pom")).getroot()
    for field in ("name", "description", "licenses/license/name"):
        assert pom.findtext("/".join(f"{{*}}{part}" for part in field.split("/")))
    addresses = [each.text for each in pom.iter() if "://" in (each.text or "")]
    assert all("apache.org/licenses/" in address for address in addresses), addresses
    fetched = [each for each in pom.iterfind(".//{*}dependency") if each.findtext("{*}scope") is None]
    assert [each.findtext("{*}artifactId") for each in fetched] == ["scala-library"]

    for ending, member in {
        ".jar": "META-INF/LICENSE",
        "-sources.jar": "io/github/sparkhf/HuggingFaceSource.scala",
        "-javadoc.jar": "io/github/sparkhf/HuggingFaceSource.html",
    }.items():
        with zipfile.ZipFile(published(maven_repository, scala, ending)) as jar:
            assert member in jar.namelist()


@pytest.mark.parametrize("scala", ["2.12", "2.13"])
def test_the_brotli_decoder_is_inside_the_jar_under_our_name(maven_repository, scala):
    assert "brotli" not in published(maven_repository, scala, ".pom").read_text()
    with zipfile.ZipFile(published(maven_repository, scala)) as jar:
        classes = [name for name in jar.namelist() if name.endswith(".class")]
        assert "io/github/sparkhf/shaded/brotli/dec/BrotliInputStream.class" in classes
        assert [name for name in classes if not name.startswith("io/") or b"org/brotli/" in jar.read(name)] == []
        assert b"Brotli Authors" in jar.read("META-INF/LICENSE-brotli")
