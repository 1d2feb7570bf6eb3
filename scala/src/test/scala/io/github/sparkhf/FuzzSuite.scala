package io.github.sparkhf

import java.nio.charset.StandardCharsets.UTF_8
import java.util.UUID

import scala.concurrent.duration.Duration

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.Selection
import io.github.sparkhf.dataset.SplitExpression
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.OptionErrors
import io.github.sparkhf.filter.FiltersOption
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.options.Literal
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.read.DatasetLoader
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureTypes

/** Whatever text users give is taken, or refused in our own words. */
class FuzzSuite extends munit.FunSuite {
  override val munitTimeout: Duration = Duration(10, "min")

  private def fuzz(samples: String*)(parse: String => Any): Unit = Fuzz[HuggingFaceException](samples: _*)(parse)

  private def literal(text: String) =
    Literal.parse(text).getOrElse(throw OptionErrors.badValue("filters", "a literal", text))

  /** Each line is a name, `=` and a value. */
  private def options(text: String): Map[String, String] =
    text.split('\n').map(_.span(_ != '=')).map { case (name, value) => name -> value.drop(1) }.toMap

  private class Repo(card: String) extends Snapshot with FileSource {
    private val contents = Map("README.md" -> card, "data/train.csv" -> "a,b\n1,x\n2,y\n", "test.csv" -> "a,b\n3,z\n")
      .map { case (path, text) => path -> text.getBytes(UTF_8) }
    private val files = contents.map { case (path, bytes) => DataFile(path, bytes.length.toLong, "1") }.toSeq
    val name = "user/name"
    val id: String = UUID.randomUUID().toString
    val commit: Option[String] = None
    def list(folder: String): Seq[DataFile] = files.filter(_.path.startsWith(folder))
    def find(paths: Seq[String]): Seq[DataFile] = files.filter(file => paths.contains(file.path))
    def readAll(file: DataFile): Array[Byte] = contents(file.path)
    def source: FileSource = this
    def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] =
      readAll(file).slice(offset.toInt, offset.toInt + length)
  }

  private def load(card: String, values: Map[String, String]): StructType = {
    val options = new ReadOptions(Options(values + ("path" -> "user/name")))
    val selection = Selection(options.config, options.dataDir, options.dataFiles)
    DatasetLoader.load(Source(new Repo(card), selection, options.split.getOrElse("train")), options, None).schema
  }

  test("literals") {
    fuzz(
      "[('a', '>=', -3.5e2), {1, 2}, {'k': (None, True)}, r'\\d', '\\x41\\u0041\\U00000041\\101']",
      "[Decimal('1.50'), np.int64(7), datetime.datetime(2024, 2, 9, 1, 2, 3, 40, tzinfo=datetime.timezone.utc)]"
    )(literal)
  }

  test("filters") {
    val schema = StructType.fromDDL("n int, s string, d date, t timestamp, p decimal(5,2), f double, b boolean")
    fuzz(
      "[('n', 'in', [1, 2]), ('s', '!=', 'x'), ('d', '<', '2024-01-01'), ('b', '==', True)]",
      "[[('t', '>=', '2024-01-01 10:00:00')], [('p', '<=', 1.25), ('f', 'not in', {0.5})]]"
    )(text => FiltersOption.toCondition(literal(text), schema))
  }

  test("split expressions") {
    fuzz("train[:10%]+test[5:-20]", "train[1_000:]", "train[10%:50%](pct1_dropremainder)") { text =>
      SplitExpression.parse(text, Seq("train")).map(_.range(1000))
    }
  }

  test("globs") {
    fuzz("data/**/train-[0-9][!a-c]?*.parquet", "**/[-._ ]train[]x]/*") { text =>
      Seq("data/a/b/train-1dx.parquet", "a" * 200, "a/" * 100).map(Glob(text).selects)
    }
  }

  test("features") {
    fuzz(
      """{"l": {"_type": "ClassLabel", "names": ["a", "b"]}, "m": {"_type": "ClassLabel", "num_classes": 3}}""",
      """{"g": {"_type": "Array2D", "shape": [1, 2], "dtype": "int16"}, "a": {"_type": "Audio", "sampling_rate": 8}}""",
      """{"s": {"_type": "List", "length": 2, "feature": {"x": {"_type": "Value", "dtype": "decimal128(5, 2)"}}}}""",
      """{"t": [{"_type": "Value", "dtype": "timestamp[ms, tz=UTC]"}], "r": {"_type": "Translation", "languages": ["de"]}}"""
    )(text => FeatureTypes.schemaOf(FeatureJson.readAll(literal(text))))
  }

  test("the options of a read") {
    fuzz(
      "sep=,\nheader=0\nusecols=[0, 1]\nskiprows=[5]\nnrows=9\nna_values={'a': [1]}\nquoting=1\nencoding=cp1252",
      "names=['c', 'd']\nindex_col=0\ndecimal=.\nthousands=_\ncomment=#\nescapechar=^\nlineterminator=\\n\nskiprows=1",
      "data_files={'train': ['data/*.csv'], 'test': 'test.csv'}\nsplit=train[:1]+test\ncolumns=a,b\nconfig=default",
      "data_dir=data\nfilters=[('a', '>', 1)]\nsep=[,;]+\ntrue_values=['x']\non_bad_lines=skip"
    )(text => load("", options(text)))
  }

  test("the options of a write") {
    fuzz(
      "path=hf://datasets/user/name@dev/folder\nsplit=test\nconfig=c\npartition_by=['a']\nmax_bytes_per_file=100",
      "path=user/name/x\ncompression=zstd\ncompression_level=3\nrow_group_size=10\nuse_dictionary=['a']",
      "path=user/name\nuse_content_defined_chunking={'min_chunk_size': 1024, 'max_chunk_size': 4096, 'norm_level': 0}"
    )(text => WriteOptions(options(text) + ("token" -> "secret")))
  }

  test("cards") {
    val configs = "configs:\n- config_name: one\n  default: true\n  sep: ','\n  data_files:\n  - split: train\n" +
      "    path: [data/*.csv]\n- {config_name: two, data_dir: data}"
    val infos = "dataset_info:\n  features:\n  - name: a\n    dtype:\n      class_label:\n        names: {'0': n, " +
      "'1': m, '2': o}\n  - name: b\n    dtype: string\n  - name: c\n    list:\n    - {name: d, sequence: int8}"
    fuzz(configs, infos, s"x: &x [1]\ny: *x\n$configs")(text => load(s"---\n$text\n---\n", Map.empty))
  }
}
