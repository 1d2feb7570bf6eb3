package io.github.sparkhf.filesystem

import io.github.sparkhf.compat.FileScans.Split

class StageFilesSuite extends munit.FunSuite {
  private val (startOfA, endOfA) = (Split("a", 0, 128), Split("a", 128, 12))
  private val (startOfB, endOfB) = (Split("b", 0, 128), Split("b", 128, 12))

  // Spark packs the short last splits of several files into one task.
  private val stage = new StageFiles(Seq(Vector(Vector(startOfA), Vector(startOfB), Vector(endOfA, endOfB))))

  test("an executor expects only the splits of its own task") {
    assertEquals(stage.after(startOfA, withLaterTasks = false), Vector.empty[Split])
    assertEquals(stage.after(endOfA, withLaterTasks = false), Vector(endOfB))
  }

  test("the only executor expects the splits of later tasks too") {
    assertEquals(stage.after(startOfA, withLaterTasks = true), Vector(startOfB, endOfA, endOfB))
  }
}
