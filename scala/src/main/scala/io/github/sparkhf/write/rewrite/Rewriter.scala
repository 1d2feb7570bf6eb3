package io.github.sparkhf.write.rewrite

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.parquet.ParquetEncoding
import io.github.sparkhf.write.task.FileEncoding
import io.github.sparkhf.write.task.WrittenFile

/** What became of a file. */
sealed trait Rewritten

object Rewritten {
  case object Unchanged extends Rewritten

  /** All its rows are deleted. */
  final case class Emptied(rowsBefore: Long) extends Rewritten

  /** The new file names no partition, since it belongs where the old one was. */
  final case class Replaced(file: WrittenFile, rowsBefore: Long) extends Rewritten
}

/** The files that hold the rows of some others, and how many rows each of those had. */
final case class Joined(files: Seq[WrittenFile], rowsBefore: Seq[Long])

/** One way to make new files from old ones. */
private trait Rewrite {
  def edit(file: DataFile, edits: EditList): Rewritten

  def join(files: Seq[DataFile]): Joined
}

/** Stores changed copies of a dataset's files. Made on the driver; travels to executors. */
final class Rewriter private (job: RewriteJob) extends Serializable {

  /** Makes no request: the work is done when the edit finishes. */
  def open(file: DataFile, traffic: Traffic): FileEdit =
    new FileEdit(new EditList(StructType(job.plan.updated.map(job.plan.schema(_)))), rewrite(file, _, traffic))

  /** Puts the rows of these files, in order, into as few files as keep every value. */
  def join(files: Seq[DataFile], traffic: Traffic): Joined = rewriting(traffic).join(files)

  private def rewrite(file: DataFile, edits: EditList, traffic: Traffic): Rewritten =
    if (edits.lastRow < 0 && job.keepsColumns) Rewritten.Unchanged
    else rewriting(traffic).edit(file, edits)

  private def rewriting(traffic: Traffic): Rewrite = job.encoding match {
    case parquet: ParquetEncoding if job.format == "parquet" => new ParquetRewrite(job, parquet, traffic)
    case _ => new WholeRewrite(job, traffic)
  }
}

object Rewriter {

  /** @param encoding takes rows of the plan's schema */
  def apply(dataset: LoadedDataset, plan: ColumnPlan, encoding: FileEncoding, uploader: Uploader): Rewriter =
    new Rewriter(RewriteJob(dataset, plan, encoding, uploader))
}

/** The edits of one file, given in ascending order of their rows, which count from 0. */
final class FileEdit private[rewrite] (edits: EditList, rewrite: EditList => Rewritten) extends AutoCloseable {
  def delete(row: Long): Unit = edits.delete(row)

  /** @param values those of the plan's updated columns. The row may be reused once this returns */
  def update(row: Long, values: InternalRow): Unit = edits.update(row, values)

  /** Reads the old file and stores the new one. It may run on another thread than the edits did. */
  def finish(): Rewritten =
    try rewrite(edits)
    finally close()

  override def close(): Unit = edits.close()
}
