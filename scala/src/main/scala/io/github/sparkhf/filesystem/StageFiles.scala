package io.github.sparkhf.filesystem

import io.github.sparkhf.compat.FileScans.Split

/** A file that a task is likely to open soon. Travels to executors. */
private[filesystem] final case class UpcomingFile(readable: ReadableFile, split: Split)

/** The order in which a stage opens its files: for each of its scans, the splits of each task. */
private[filesystem] final class StageFiles(scans: Seq[Vector[Vector[Split]]]) {

  /** For each split, those of its task and of the tasks after it. */
  private val tasksFrom: Map[Split, List[Vector[Split]]] =
    scans.flatMap(_.toList.tails.filter(_.nonEmpty).flatMap(tasks => tasks.head.map(_ -> tasks))).toMap

  def after(split: Split, withLaterTasks: Boolean): Vector[Split] = tasksFrom.get(split) match {
    case Some(own :: later) =>
      val ofLaterTasks =
        if (withLaterTasks) later.iterator.flatMap(_.iterator).take(ReadAhead.MostFiles) else Iterator.empty
      own.drop(own.indexOf(split) + 1) ++ ofLaterTasks
    case _ => Vector.empty
  }
}
