package io.github.sparkhf.compat

/**
 * Tells which of Spark's steps has asked for a file system. Hadoop's interface has no place for that. A build of Spark
 * may name a step otherwise, so a step that is missed must only ever make a read slower, or refuse it.
 */
final class CallStack(thread: Thread = Thread.currentThread) {

  // Tests name the classes and methods that such a build would lack.
  private val unknown = sys.props.get("sparkhf.unknownFrames").map(_.r)
  private val frames =
    thread.getStackTrace.filterNot(frame => unknown.exists(_.findFirstIn(frame.toString).nonEmpty))

  /** The first thing that a load of one path does. */
  def looksForSinkLog: Boolean = has("FileStreamSink", "hasMetadata") && has("DataSource", "resolveRelation")

  def checksPathsOfLoad: Boolean = has("DataSource", "checkAndGlobPathIfNecessary")

  /** What a load does after it has checked its paths. */
  def continuesLoad: Boolean = has("DataSource", "createInMemoryFileIndex") ||
    has("FileTable", "fileIndex") && listsForIndex ||
    frames.dropWhile(_.getMethodName != "inferSchema").exists { caller =>
      caller.getMethodName.contains("getOrInferFileFormatSchema") || isOf(caller, "FileTable")
    }

  def listsForIndex: Boolean = has("FileIndex")

  def listsForRdd: Boolean = has("FileInputFormat")

  def refreshesListing: Boolean =
    frames.exists(frame => frame.getClassName.contains("Index") && frame.getMethodName == "refresh")

  def listsForStream: Boolean = has("FileStreamSource")

  def awaitsFooters: Boolean = has("SchemaMergeUtils", "mergeSchemasInParallel")

  /** Part of a task, though on a thread of its own. */
  def readsFooters: Boolean = has("ParquetFileFormat", "readParquetFootersInParallel") ||
    has("OrcUtils", "readOrcSchemasInParallel")

  def readsListedFiles: Boolean =
    readsFooters || Seq("FileScanRDD", "HadoopRDD", "PortableDataStream", "FilePartitionReader", "SchemaMergeUtils")
      .exists(has(_)) && !keepsCheckpoint

  def keepsCheckpoint: Boolean = has("CheckpointFileManager")

  /** The command itself, and not the query whose rows it writes. */
  def preparesWrite: Boolean =
    frames.find(_.getClassName.startsWith("org.apache.spark.")).exists(isOf(_, "InsertIntoHadoopFsRelationCommand"))

  def isCommitter: Boolean = has("FileOutputCommitter") || has("HadoopMapReduceCommitProtocol", "Job")

  /** Hadoop's committer moves all files into place, and then deletes its temporary folder. */
  def commitsJob: Boolean = has("FileOutputCommitter", "commitJobInternal")

  private def has(classEnding: String, partOfMethod: String = ""): Boolean =
    frames.exists(frame => isOf(frame, classEnding) && frame.getMethodName.contains(partOfMethod))

  private def isOf(frame: StackTraceElement, classEnding: String): Boolean =
    frame.getClassName.startsWith("org.apache.") && frame.getClassName.takeWhile(_ != '$').endsWith(classEnding)
}
