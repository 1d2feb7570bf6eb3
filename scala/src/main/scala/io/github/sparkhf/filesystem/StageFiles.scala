package io.github.sparkhf.filesystem

/** The order in which a stage opens its files: for each of its scans, the addresses of each task. */
private[filesystem] final class StageFiles(scans: Seq[Vector[Vector[String]]]) {

  /** For each file, the files of its task and of the tasks after it. */
  private val tasksFrom: Map[String, List[Vector[String]]] =
    scans.flatMap(_.toList.tails.filter(_.nonEmpty).flatMap(tasks => tasks.head.map(_ -> tasks))).toMap

  def after(uri: String, withLaterTasks: Boolean): Vector[String] = tasksFrom.get(uri) match {
    case Some(own :: later) =>
      val ofLaterTasks =
        if (withLaterTasks) later.iterator.flatMap(_.iterator).take(ReadAhead.MostFiles) else Iterator.empty
      (own.drop(own.indexOf(uri) + 1) ++ ofLaterTasks).distinct
    case _ => Vector.empty
  }
}
