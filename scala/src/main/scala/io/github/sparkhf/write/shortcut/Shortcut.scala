package io.github.sparkhf.write.shortcut

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.copy.FileCopy
import io.github.sparkhf.write.job.WriteJob
import io.github.sparkhf.write.task.WrittenFile

/** A way to do a write without encoding all of its rows. Making one changes nothing on the Hub. */
private[write] trait Shortcut {

  /** For plans and for the write's report. */
  def way: String

  def run(): Unit
}

/** Gives the target the source's files. */
private final class CopyShortcut(spark: SparkSession, job: WriteJob, source: Snapshot, files: Seq[KeptFile])
    extends Shortcut {
  override def way: String = "files copied by hash"

  override def run(): Unit = CopyShortcut.publish(spark, job, source, files.map(Left(_)), way)
}

private object CopyShortcut {

  /** The file that continues an old one, in that one's partition if the target has partitions. */
  def placed(job: WriteJob, old: DataFile, file: WrittenFile): WrittenFile =
    if (job.partitionBy.isEmpty) file else file.copy(partition = Partitions.sealedFolders(old).get)

  /** Commits files of the source and new ones, which are given in the order of their rows. */
  def publish(
      spark: SparkSession,
      job: WriteJob,
      source: Snapshot,
      files: Seq[Either[KeptFile, WrittenFile]],
      way: String
  ): Unit = {
    val copied = files.collect { case Left(kept) if kept.rows > 0 => kept.file }
    FileCopy.publish(spark, source, copied, job.request.options, job.uploaderForReuse) { contents =>
      val contentOf = copied.zip(contents).toMap
      val written = files.flatMap {
        case Left(kept) => contentOf.get(kept.file).map(content => placed(job, kept.file, kept.storedAs(content)))
        case Right(file) => Some(file)
      }
      job.commit(written, Some(way))
    }
  }
}
