package io.github.sparkhf.dataset

import org.scalacheck.Arbitrary.arbitrary
import org.scalacheck.Gen
import org.scalacheck.Prop.forAll

import io.github.sparkhf.store.DataFile

class PartitionsSuite extends munit.ScalaCheckSuite {
  override def scalaCheckInitialSeed: String = "W7dTZBhzLbUuyoeWDPCLqIzkd2dw1bbbH1AzD9ZA-cK="

  private def written(values: Seq[(String, Option[String])]): DataFile = {
    val folders = Partitions.folders(values)
    DataFile(s"data/train/$folders/train-00000-of-00001-${Partitions.partitionChecksum(folders, 7)}.parquet", 7, "")
  }

  private val text = Gen.oneOf(
    arbitrary[String].map(_.take(12)),
    Gen.listOf(Gen.oneOf("_", ".", "/", "%", "=", "~", "*", " ", "a", "😀")).map(_.take(8).mkString),
    Gen.const("__HIVE_DEFAULT_PARTITION__")
  )

  property("any columns and values come back from a path that `datasets` does not skip") {
    forAll(Gen.listOfN(2, Gen.zip(text, Gen.option(text)))) { values =>
      val file = written(values)
      assertEquals(Partitions.values(file), values)
      assert(!file.path.contains('%'))
      assert(Glob("data/train/**/*.parquet").selects(file.path))
    }
  }

  test("a file that was moved or replaced says nothing") {
    val file = written(Seq("lang" -> Some("zh")))
    assertEquals(Partitions.values(file.copy(path = file.path.replace("=zh", "=en"))), Nil)
    assertEquals(Partitions.values(file.copy(size = 8)), Nil)
    assertEquals(Partitions.values(DataFile("lang=zh/part-0.parquet", 7, "")), Nil)
  }

  test("a value too long for a folder's name is not given") {
    for (start <- 28 to 33) {
      val values = Seq("a" -> Some("x" * start + " " * 200), "b" -> None)
      assertEquals(Partitions.values(written(values)), Seq("b" -> None))
      assertEquals(Partitions.sealedFolders(written(values)), Some(Partitions.folders(values)))
    }
  }

  test("a value that looks like a shortened one is given") {
    val values = Seq("a" -> Some("x" * 32 + " " + "f" * 30))
    assertEquals(Partitions.values(written(values)), values)
  }
}
