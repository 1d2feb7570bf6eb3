"""What the jar's class files link to, checked against the Spark that runs the tests."""

import functools
import re
import zipfile

import pyspark
import pytest

from deployment.class_file import ABSTRACT, INTERFACE, PROTECTED, PUBLIC, STATIC, ClassFile
from deployment.launching import SPARK_HOME
from spark_huggingface._jars import jar_for

pytestmark = pytest.mark.core

# The digest of a plan looks at all of Spark's internals, and gives up on any that do not link.
COMPAT = ("io/github/sparkhf/compat/", "io/github/sparkhf/exchange/digest/")

# Spark's documented API, and the internal classes that its connector API hands over or asks for.
PUBLIC_SPARK = re.compile(
    r"""org/apache/spark/(
        sql/(connector|sources|streaming|types|vectorized)/.*
      | sql/(Column|Dataset|DataFrameReader|DataFrameWriter|Encoders?|functions|Row|RuntimeConfig|SaveMode)
      | sql/(RelationalGroupedDataset|SparkSession|SQLContext|util/CaseInsensitiveStringMap)
      | sql/catalyst/(InternalRow|expressions/GenericInternalRow|expressions/SpecializedGetters)
      | sql/(AnalysisException|api/java/UDF2|expressions/UserDefinedFunction)
      | sql/execution/streaming/Sink
      | sql/catalyst/util/(ArrayData|MapData|GenericArrayData|ArrayBasedMapData)
      | unsafe/types/UTF8String
      | package|SparkConf|SparkContext|SparkEnv|SparkException|TaskContext|broadcast/Broadcast|rdd/RDD
      | util/(CollectionAccumulator|SerializableConfiguration|TaskCompletionListener|TaskFailureListener)
    )(\$.*)?""",
    re.VERBOSE,
)

# Other connectors have failed on Databricks or EMR because these differ there.
CHANGED_BY_VENDORS = re.compile(
    r"org/apache/spark/.*/(PartitionedFile|FilePartition|FileStatusCache|PartitionDirectory|FileStatusWithMetadata"
    r"|InMemoryFileIndex|PartitioningAwareFileIndex|SQLConf)(\$.*)?"
)

# It implements interfaces that came with Spark 3.4.
NEVER_LOADED = ("io/github/sparkhf/compat/DeltaOperation",) if pyspark.__version__.startswith("3.3.") else ()


@pytest.fixture(scope="module")
def our_classes():
    with zipfile.ZipFile(jar_for(pyspark.__version__)) as jar:
        names = [name for name in jar.namelist() if name.endswith(".class") and not name.startswith(NEVER_LOADED)]
        return [ClassFile(jar.read(name)) for name in names]


@pytest.fixture(scope="module")
def lineage(spark):
    """A class and all its ancestors in this Spark and this Java, or nothing if it is missing."""
    jars = [zipfile.ZipFile(path) for path in (jar_for(pyspark.__version__), *(SPARK_HOME / "jars").glob("*.jar"))]
    jar_of = {name: jar for jar in jars for name in jar.namelist()}

    def read(file):
        if file in jar_of:
            return jar_of[file].read(file)
        url = spark._jvm.ClassLoader.getSystemResource(file)
        return url and spark._jvm.org.apache.commons.io.IOUtils.toByteArray(url)

    @functools.cache
    def find(name):
        if not (content := read(f"{name}.class")):
            return []
        found = ClassFile(content)
        return [found, *(ancestor for parent in found.parents for ancestor in find(parent))]

    yield find
    for jar in jars:
        jar.close()


def assert_none(findings):
    assert not findings, "\n".join(sorted(map(str, findings)))


def links(classes):
    return sorted((each.name, name) for each in classes for name in each.classes_named())


def test_only_compat_links_to_classes_that_spark_does_not_make_public(our_classes):
    to_spark = [(user, name) for user, name in links(our_classes) if name.startswith("org/apache/spark/")]

    assert any(name.endswith("/TableProvider") for _, name in to_spark)
    assert_none([link for link in to_spark if not link[0].startswith(COMPAT) and not PUBLIC_SPARK.fullmatch(link[1])])


def test_nothing_links_to_classes_that_vendors_change(our_classes):
    assert_none([link for link in links(our_classes) if CHANGED_BY_VENDORS.fullmatch(link[1])])


def test_the_hub_client_links_to_nothing_of_spark(our_classes):
    hub_classes = [each for each in our_classes if each.name.startswith("io/github/sparkhf/hub/")]
    assert_none([link for link in links(hub_classes) if link[1].startswith("org/apache/spark/")])


def test_the_jar_loads_on_java_8(our_classes):
    assert max(each.major_version for each in our_classes) == 52


def test_every_class_and_member_that_the_jar_uses_exists_here(our_classes, lineage):
    def is_linkable(reference):
        classes = lineage(reference.owner)
        if not classes or reference.through_interface not in (None, bool(classes[0].flags & INTERFACE)):
            return False
        candidates = classes[:1] if reference.name == "<init>" else classes
        flags = [each.members.get((reference.name, reference.descriptor), 0) for each in candidates]
        return any(flag & (PUBLIC | PROTECTED) for flag in flags) or is_our_own(reference, candidates)

    def is_our_own(reference, candidates):
        return any((reference.name, reference.descriptor) in each.members for each in candidates if each.name in ours)

    ours = {each.name for each in our_classes}
    references = {(each.name, reference) for each in our_classes for reference in each.references()}

    assert_none([link for link in links(our_classes) if not lineage(link[1])])
    assert_none([pair for pair in references if pair[1].owner[0] != "[" and not is_linkable(pair[1])])


def test_every_abstract_method_that_the_jar_inherits_here_is_implemented(our_classes, lineage):
    def missing_from(name):
        members = [member for each in lineage(name) for member in each.members.items() if not member[1] & STATIC]
        return {key for key, flags in members if flags & ABSTRACT} - {k for k, flags in members if not flags & ABSTRACT}

    concrete = [each.name for each in our_classes if not each.flags & ABSTRACT]
    assert_none([(name, method) for name in concrete for method in missing_from(name)])
