package io.github.sparkhf.filesystem

import java.util.concurrent.CompletableFuture

import scala.collection.mutable

import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.MemorySource

class FileStartsSuite extends munit.FunSuite {
  private val FileBytes = 50L << 20
  private val Budget = 3 * FileStarts.Bytes

  private class Stage {
    private val source = new MemorySource(Array.emptyByteArray)
    val files: Seq[ReadableFile] = (0 until 20).map(n => ReadableFile(source, DataFile(n.toString, FileBytes, "1")))
    val fetched: mutable.Buffer[String] = mutable.Buffer.empty
    val starts: FileStarts = new FileStarts((next, _) => {
      fetched += next.file.path
      CompletableFuture.completedFuture(Array.emptyByteArray)
    })
    files.foreach(starts.expect)

    def readMostOf(size: Long): Unit = {
      starts.noteMostlyRead(size)
      starts.startWhatFits(Budget)
    }

    def readLittleOfEach(): Unit = for (file <- files) {
      starts.take(file)
      starts.startWhatFits(Budget)
    }
  }

  test("tiny files that are read whole set off no download") {
    val stage = new Stage
    for (_ <- 1 to 100) stage.readMostOf(1000)
    assertEquals(stage.fetched.toList, Nil)
  }

  test("each large file that is read starts one more, within the budget") {
    val stage = new Stage
    stage.starts.noteOpened(stage.files.head)
    stage.readMostOf(FileBytes)
    assertEquals(stage.fetched.toList, List("1"))
    for (_ <- 1 to 5) stage.readMostOf(FileBytes)
    assertEquals(stage.fetched.toList, List("1", "2", "3"))
  }

  test("one file that is read pays for no more than its size") {
    val stage = new Stage
    stage.readMostOf(2 * FileStarts.Bytes)
    stage.readLittleOfEach()
    assertEquals(stage.fetched.toList, List("0", "1"))
  }

  test("a stage that stops reading its files whole soon stops fetching their starts") {
    val stage = new Stage
    stage.readMostOf(1000 * FileBytes)
    stage.readLittleOfEach()
    assertEquals(stage.fetched.size, 8)
  }
}
