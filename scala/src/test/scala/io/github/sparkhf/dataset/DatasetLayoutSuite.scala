package io.github.sparkhf.dataset

import java.util.concurrent.ConcurrentLinkedQueue

import io.github.sparkhf.common.Collections
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.options.Literal
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.Snapshot

class DatasetLayoutSuite extends munit.FunSuite {
  private class Repo(paths: Seq[String], yaml: String = "{}") extends Snapshot {
    private val files = ("README.md" +: paths).map(DataFile(_, 1, ""))
    private val listings = new ConcurrentLinkedQueue[String]()
    val name = "user/name"
    val commit: Option[String] = Some("abc")
    def list(folder: String): Seq[DataFile] = {
      listings.add(folder)
      files.filter(file => folder.isEmpty || file.path.startsWith(folder + "/"))
    }
    def find(wanted: Seq[String]): Seq[DataFile] = files.filter(file => wanted.contains(file.path))
    def readAll(file: DataFile): Array[Byte] = {
      val state = """{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}"""
      (if (file.name == "state.json") state else s"---\n$yaml\n---\n").getBytes("UTF-8")
    }
    def source: FileSource = throw new UnsupportedOperationException

    def listed: Set[String] = Collections.fromJava(listings).toSet
    def layout = new DatasetLayout(this, Card.load(this))
    def resolve(selection: Selection = Selection()) =
      DatasetLayout.forReading(this, selection, _ => Seq("a/b.png")).resolve(selection)
    def splits(selection: Selection = Selection()): String = {
      val config = resolve(selection)
      config.splitNames.map(name => s"$name: ${config.split(name).files.map(_.path).mkString(" ")}").mkString("; ")
    }
  }

  private def repo(paths: String, yaml: String = "{}") = new Repo(paths.split(' ').toSeq, yaml)
  private def dataFiles(literal: String) = Selection(dataFiles = Literal.parse(literal))
  private def refusal(body: => Any) = intercept[HuggingFaceException](body).getMessage

  test("the first convention that matches decides the splits") {
    val cases = Seq(
      "data/dev-00000-of-00001.csv data/test-00000-of-00001.csv train.csv" ->
        "test: data/test-00000-of-00001.csv; dev: data/dev-00000-of-00001.csv",
      "dev/val/a.csv my_train/b.csv test.csv" -> "train: my_train/b.csv; validation: dev/val/a.csv",
      "dev.csv validation.csv train2.csv contest.csv" -> "train: train2.csv; validation: validation.csv dev.csv",
      "b.csv Train.csv a/x.csv .hidden.csv test.py" -> "train: Train.csv a/x.csv b.csv",
      "A.CSV" -> "train: A.CSV"
    )
    for ((paths, expected) <- cases) assertEquals(repo(paths).splits(), expected)
  }

  test("the commonest extension gives the format") {
    val cases = Seq(
      "a.json.gz b.jsonl c.csv" -> "json",
      "a.csv a.parquet" -> "parquet",
      "a.md b.md c.txt" -> "text",
      "a.JPG metadata.csv x/metadata.csv" -> "imagefolder",
      "a.zip metadata.csv" -> "imagefolder",
      "data-00000-of-00001.arrow state.json" -> "arrow"
    )
    for ((paths, format) <- cases) assertEquals(repo(paths).resolve().split("train").format.name, format, paths)
    assertEquals(repo("a.tsv").resolve().split("train").format.defaults("sep").asText, "\t")
  }

  test("options outrank the card") {
    val both = repo("a/x.csv b/test.csv b/_SUCCESS b/odd", "configs: [{config_name: c, data_dir: a, sep: ';'}]")
    assertEquals(both.splits(), "train: a/x.csv")
    assertEquals(both.resolve().options.keySet, Set("sep"))
    assertEquals(both.splits(Selection(dataDir = Some("./b/"))), "test: b/test.csv")
    assertEquals(both.splits(dataFiles("{'s': ['b/*', '*/*.csv']}")), "s: b/odd b/test.csv a/x.csv")
    assertEquals(both.splits(dataFiles("'hf://datasets/user/name@main/a/*'")), "train: a/x.csv")
    for (outside <- Seq("hf://datasets/user/other/a/*", "hf://datasets/user/name@v2/a/*", "../x.csv"))
      assert(refusal(both.splits(dataFiles(s"'$outside'"))).contains("within"), outside)
  }

  test("errors list the choices") {
    val two = repo("a.csv", "configs: [{config_name: a, data_files: a.csv}, {config_name: 7, data_files: b.csv}]")
    assert(refusal(two.resolve()).contains("'a', '7'"))
    assert(refusal(two.resolve(Selection(Some("default")))).contains("no config 'default'"))
    assert(refusal(two.resolve(Selection(Some("a"))).split("test")).contains("one of: 'train'"))
    assert(refusal(two.splits(Selection(Some("7")))).contains("no file 'b.csv'"))
    assert(refusal(repo("a.csv b.csv c.json").splits(dataFiles("'*'"))).contains("'c.json'"))
    assert(refusal(repo("notes.md").resolve().split("train")).contains("no data files"))
    assert(refusal(repo("name.py a.csv").resolve()).contains("loading script"))
  }

  test("a broken config, split or card harms nothing else") {
    val yaml = "configs:\n- {config_name: bad, data_files: 5}\n- config_name: default\n  data_files:\n" +
      "  - {split: train, path: a.csv}\n  - {split: test, path: gone/*}"
    assertEquals(repo("a.csv", yaml).resolve().split("train").files.size, 1)
    assertEquals(repo("a.csv", "a: b: c").splits(dataFiles("'a.csv'")), "train: a.csv")
  }

  test("only the folders that a split needs are listed") {
    val yaml = (1 to 300).map(n => s"- {config_name: c$n, data_files: data/c$n/*}").mkString("configs:\n", "\n", "")
    val paths = (1 to 300).map(n => s"data/c$n/a.parquet")
    val cases = Seq(
      Selection(Some("c7")) -> Set("data/c7"),
      dataFiles("'data/*/*.parquet'") -> Set("data"),
      dataFiles("['data/c1/*', 'data/c2/*', 'data/c3/a.parquet']") -> Set("data/c1", "data/c2"),
      dataFiles((1 to 70).map(n => s"'data/c$n/*'").mkString(",")) -> Set("data")
    )
    for ((selection, folders) <- cases) {
      val many = new Repo(paths, yaml)
      many.splits(selection)
      assertEquals(many.listed, folders)
    }
  }

  test("a hundred thousand files are all found") {
    val huge = new Repo((1 to 100000).map(n => s"images/class${n % 100}/picture-$n.jpg"))
    assertEquals(huge.resolve().split("train").files.size, 100000)
  }

  test("the writer learns which files a split has") {
    val inferred = repo("train.csv notes-train.txt train2.csv").layout
    assertEquals(inferred.config("default").get.files("train").map(_.path), Seq("train.csv", "train2.csv"))
  }
}
