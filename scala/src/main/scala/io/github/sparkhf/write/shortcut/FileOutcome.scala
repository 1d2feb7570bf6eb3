package io.github.sparkhf.write.shortcut

import org.apache.spark.sql.connector.write.WriterCommitMessage

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.compat.CommitMessages
import io.github.sparkhf.store.RowSpan
import io.github.sparkhf.write.task.WrittenFile

/** What a task of an edit has made of one file. */
private[shortcut] sealed trait FileOutcome

private[shortcut] object FileOutcome {

  /** It stays as it is. The figures are 0 unless the task had the file's footer. */
  final case class Kept(rows: Long, memoryBytes: Long) extends FileOutcome

  /** The fields are those of a `Replacement`. */
  final case class Replaced(files: Seq[WrittenFile], oldRows: Seq[Long] = Nil, deletedRows: Seq[RowSpan] = Nil)
      extends FileOutcome

  /** @param outcomes each with the path of its file */
  def toMessage(outcomes: Seq[(String, FileOutcome)]): WriterCommitMessage = {
    val entries = outcomes.map {
      case (path, Kept(rows, memoryBytes)) => Json.obj("path" -> path, "rows" -> rows, "memoryBytes" -> memoryBytes)
      case (path, Replaced(files, oldRows, deletedRows)) =>
        val spans = deletedRows.map(span => Seq(span.start, span.end))
        Json.obj("path" -> path, "files" -> files.map(_.toJson), "oldRows" -> oldRows, "deletedRows" -> spans)
    }
    CommitMessages.wrap(Json.array(entries).toString)
  }

  def fromMessage(message: WriterCommitMessage): Seq[(String, FileOutcome)] =
    Json.parse(CommitMessages.unwrap(message)).items.map { entry =>
      val outcome: FileOutcome = entry.field("files") match {
        case Some(files) =>
          val spans = entry.get("deletedRows").items.map(span => RowSpan(span.get(0).asLong, span.get(1).asLong))
          Replaced(files.items.map(WrittenFile.fromJson), entry.get("oldRows").items.map(_.asLong), spans)
        case None => Kept(entry.get("rows").asLong, entry.get("memoryBytes").asLong)
      }
      entry.get("path").asText -> outcome
    }
}
