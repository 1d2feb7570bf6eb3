package io.github.sparkhf.write.plan

import scala.util.Random

import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.write.task.Encoded
import io.github.sparkhf.write.task.WrittenFile

class PlacementSuite extends munit.FunSuite {
  private def files(count: Int, partition: Int => String = _ => ""): Seq[WrittenFile] =
    Vector.tabulate(count)(index => WrittenFile(StoredObject(1, None, None), 1, Encoded(1), partition(index)))

  private def place(existing: Seq[String], added: Seq[WrittenFile]): Placed = {
    val shelves = new ShardPaths("data", "train", existing, existing.toSet, StoreRules(isAtomic = true, 10000))
    shelves.place(added, shelves.current).get
  }

  private def fullestFolder(paths: Seq[String]): Int =
    paths.flatMap(_.split('/').inits.filter(_.nonEmpty).map(_.toSeq)).distinct.groupBy(_.init).values.map(_.size).max

  test("25,000 files, and an append after them, keep their order and the limit on a folder") {
    val first = place(Nil, files(25000))
    val second = place(first.paths, files(6000))
    val all = first.paths ++ second.paths
    assert(fullestFolder(all) <= 10000)
    assert(new GlobBuilder(all).resolve((first.patterns ++ second.patterns).distinct) == all)
  }

  test("10,001 partitions are spread over folders") {
    val placed = place(Nil, files(10001, index => s"n=$index"))
    assertEquals(fullestFolder(placed.paths), 10000)
    assert(new GlobBuilder(placed.paths).resolve(placed.patterns).sorted == placed.paths.sorted)
  }

  test("any files in any order can be described") {
    val random = new Random(1)
    def pick(choices: String*) = choices(random.nextInt(choices.size))
    for (_ <- 1 to 500) {
      val paths =
        Seq.fill(8)(pick("", "a/", "a/b/", "[a]/") + pick("t", "t-", "*", "😀", "😁") + pick("1.csv", "2.csv", "1.gz"))
      val patterns = new GlobBuilder(paths.distinct)
      val some = random.shuffle(paths.distinct).take(1 + random.nextInt(4))
      for (wanted <- Seq(some, some.sorted)) assertEquals(patterns.resolve(patterns.describe(wanted)), wanted)
    }
  }
}
