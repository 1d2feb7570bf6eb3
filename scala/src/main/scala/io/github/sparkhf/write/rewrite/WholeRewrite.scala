package io.github.sparkhf.write.rewrite

import io.github.sparkhf.errors.RewriteErrors
import io.github.sparkhf.formats.api.PreparedPart
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.FileEncoder
import io.github.sparkhf.write.task.WrittenFile

/** Decodes files of any format, and encodes their rows again. */
private final class WholeRewrite(job: RewriteJob, traffic: Traffic) extends Rewrite {

  override def edit(file: DataFile, edits: EditList): Rewritten = {
    val upload = job.uploader.start(traffic)
    try {
      val encoder = job.encoding.open(upload)
      val rowsBefore = copy(Seq(file), edits, encoder).head
      val rows = rowsBefore - edits.deleted.cardinality
      if (rows == 0 && rowsBefore > 0) Rewritten.Emptied(rowsBefore)
      else {
        val encoded = encoder.finish()
        Rewritten.Replaced(WrittenFile(upload.finish(), rows, encoded, ""), rowsBefore)
      }
    } finally upload.close()
  }

  override def join(files: Seq[DataFile]): Joined = {
    val upload = job.uploader.start(traffic)
    try {
      val encoder = job.encoding.open(upload)
      val rowsBefore = files.grouped(WholeRewrite.FilesAhead).flatMap(copy(_, EditList.empty, encoder)).toVector
      val encoded = encoder.finish()
      Joined(Seq(WrittenFile(upload.finish(), rowsBefore.sum, encoded, "")), rowsBefore)
    } finally upload.close()
  }

  /** Gives the number of old rows in each file. */
  private def copy(files: Seq[DataFile], edits: EditList, encoder: FileEncoder): Vector[Long] =
    job.withInput(traffic) { input =>
      val parts = files.toVector.map(file => file -> job.reading(file)(job.continued.prepare(file, input)))
      parts.map { case (file, part) => copyRows(file, part, edits, encoder) }
    }

  private def copyRows(file: DataFile, part: PreparedPart, edits: EditList, encoder: FileEncoder): Long = {
    val edited = new EditedRows(job.plan, job.continued.schema, job.plan.schema, edits)
    val rows = job.reading(file)(part.rows())
    var index = 0
    while (job.reading(file)(rows.hasNext)) {
      val row = job.reading(file)(rows.next())
      if (!edits.deleted.get(index)) encoder.write(edited(index, row))
      index = Math.incrementExact(index)
    }
    if (edits.lastRow >= index) throw RewriteErrors.noSuchRow(file.path, edits.lastRow.toLong, index.toLong)
    index.toLong
  }
}

private object WholeRewrite {
  private val FilesAhead = 32
}
