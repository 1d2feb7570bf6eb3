package io.github.sparkhf.filesystem

import scala.collection.mutable

import io.github.sparkhf.compat.FileScans.Split
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.MemorySource

class HeadStartsSuite extends munit.FunSuite {
  private val FileBytes = 50L << 20
  private val Task = 1L
  private val source = new MemorySource(Array.emptyByteArray)

  private def file(name: String, start: Long = 0): UpcomingFile =
    UpcomingFile(ReadableFile(source, DataFile(name, FileBytes, "1")), Split(name, start, FileBytes - start))

  private class Stage(files: UpcomingFile*) {
    val begun: mutable.Map[String, Long] = mutable.Map.empty
    val closed: mutable.Buffer[String] = mutable.Buffer.empty
    val starts: HeadStarts[AutoCloseable] = new HeadStarts[AutoCloseable]((next, bytesAhead) => {
      begun(next.split.uri) = bytesAhead
      () => closed += next.split.uri
    })
    starts.expect(Task, files)

    def open(name: String): Unit = starts.noteOpened(Task, file(name).readable.key)
  }

  test("tiny files that are read whole set off no download") {
    val stage = new Stage(file("a"))
    for (_ <- 1 to 100) stage.starts.noteMostlyRead(Task, 1000)
    assertEquals(stage.begun.toMap, Map.empty[String, Long])
  }

  test("each large file that is read begins one more, and the first of them only a little") {
    val stage = new Stage(file("a"), file("b"), file("c"))
    for (_ <- 1 to 2) stage.starts.noteMostlyRead(Task, FileBytes)
    assertEquals(stage.begun.toMap, Map("a" -> HeadStarts.CautiousBytes, "b" -> 2 * FileBytes))
  }

  test("small files are begun several at a time") {
    val stage = new Stage((1 to 9).map(n => file(n.toString)): _*)
    for (_ <- 1 to 2) stage.starts.noteMostlyRead(Task, 2L << 20)
    assertEquals(stage.begun.keySet.toSet, Set("1", "2", "3"))
  }

  test("a file that another task has opened is passed over, and so is a later split") {
    val stage = new Stage(file("a"), file("b", start = 1000), file("c"))
    stage.starts.noteOpened(Task + 1, file("a").readable.key)
    stage.starts.noteMostlyRead(Task, FileBytes)
    assertEquals(stage.begun.keySet.toSet, Set("c"))
  }

  test("tasks that stop after one file leave few downloads behind, and soon only short ones") {
    val stage = new Stage
    for (task <- 1L to 100L) {
      stage.starts.expect(task, Seq(file(s"after $task")))
      stage.starts.noteMostlyRead(task, FileBytes)
      stage.starts.endTask(task)
    }
    assertEquals((stage.begun.size, stage.closed.size), (100, 96))
    assertEquals(stage.begun.values.count(_ > HeadStarts.CautiousBytes), 4)
  }

  test("a download that is not taken ends when its task moves on, or when the stage ends") {
    val stage = new Stage(file("a"), file("b"), file("c"), file("d"))
    for (_ <- 1 to 4) stage.starts.noteMostlyRead(Task, FileBytes)
    for (name <- Seq("a", "a")) stage.open(name)
    assert(stage.starts.take(file("a").readable.key).nonEmpty)
    for (name <- Seq("b", "c")) stage.open(name)
    assertEquals(stage.closed.toList, List("b"))
    stage.starts.endTask(Task)
    assertEquals(stage.closed.toList, List("b", "c"))
    stage.starts.close()
    assertEquals(stage.closed.toList, List("b", "c", "d"))
  }
}
