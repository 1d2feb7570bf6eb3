package io.github.sparkhf.filesystem

import java.util.concurrent.TimeUnit

import scala.collection.mutable

import io.github.sparkhf.common.PathParts.folderOf

/** A program that lists a folder and then, without a pause, each folder in it. The first listing answers them all. */
private[filesystem] final class Walk(start: String, val files: Files) {
  val tree: FileTree = files.tree(start)

  private val visited = mutable.Set(start)
  private var lastStep = System.nanoTime()

  /** Takes the next step, if listing this folder is one. */
  def continueTo(folder: String): Boolean = synchronized {
    val isNext = System.nanoTime() - lastStep < Walk.LongestPauseNanos && visited(folderOf(folder)) &&
      tree.status(folder).exists(_.file.isEmpty) && visited.add(folder)
    if (isNext) lastStep = System.nanoTime()
    isNext
  }
}

private object Walk {
  private val LongestPauseNanos = TimeUnit.SECONDS.toNanos(1)
}
