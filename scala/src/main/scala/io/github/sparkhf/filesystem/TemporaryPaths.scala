package io.github.sparkhf.filesystem

/** The paths under which Spark and Hadoop write a file that they will rename. No user would choose one of them. */
private[filesystem] object TemporaryPaths {
  val CommittersFolder = "_temporary"

  private val Uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
  private val Staging = s"""\\.spark-staging-(?:$Uuid|\\d+)"""

  private val OfTask = s"""(?s)(?:.*/)?(?:_temporary/\\d+/(?:_temporary/attempt|task)_\\w+|$Staging)(?:/.*)?""".r
  private val OfCommitter = """(?s)(?:.*/)?_temporary(?:/\d+(?:/_temporary)?)?""".r
  private val OfJob = s"""(?s)(?:(.*?)/)??(?:$Staging/)?_temporary/\\d+""".r
  private val OfStream = s"""(?s)(?:.*/)?\\.[^/]+\\.$Uuid(?:\\.TID\\d+)?\\.tmp""".r
  private val OfRddCheckpoint = """(?s)(?:.*/)?rdd-\d+/\.part-\d+-attempt-\d+""".r

  def isTemporary(path: String, isCommitter: Boolean): Boolean = path match {
    case OfTask() | OfStream() | OfRddCheckpoint() => true
    case OfCommitter() => isCommitter
    case _ => false
  }

  def isOfStream(path: String): Boolean = OfStream.pattern.matcher(path).matches

  /** Where a job writes to, given the folder that its committer makes first. */
  def outputOfJob(folder: String): Option[String] = folder match {
    case OfJob(output) => Some(Option(output).getOrElse(""))
    case _ => None
  }
}
