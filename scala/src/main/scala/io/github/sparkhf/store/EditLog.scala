package io.github.sparkhf.store

import java.io.IOException
import java.nio.charset.StandardCharsets.UTF_8

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.StreamErrors
import io.github.sparkhf.hub.upload.StoredObject

/**
 * Neighbouring files and those that take their place, each with its count of rows.
 *
 * @param deletedRows
 *   the rows that are left out, counted through the old files; none if that is not known
 */
final case class EditedFiles(
    old: Seq[(DataFile, Long)],
    now: Seq[(StoredObject, Long)],
    deletedRows: Seq[RowSpan] = Nil
)

/**
 * Says which files the rows of an edited file came from, so that a stream can tell the rows that it has given from the
 * others when the old files are gone. It is a hidden file that each edit publishes along with its change. In a bucket,
 * so does any other write that removes appended files.
 *
 * @param entries
 *   oldest first
 * @param forgottenUntil
 *   the time of the newest entry that was dropped to keep the file small, or 0
 */
final case class EditLog(entries: Vector[EditLog.Entry], forgottenUntil: Long) {

  /** Each edit is logged with a later time than this, whatever the clock of its writer says. */
  def newest: Long = (forgottenUntil +: entries.map(_.time)).max
}

object EditLog {
  val Path = ".spark-huggingface/edits.json"

  val Empty: EditLog = EditLog(Vector.empty, 0)

  /** Deleted rows that are more scattered than this are not noted. */
  val MaxDeletedSpans = 2000

  private val Version = 1
  private val MaxBytes = 2 << 20
  private val RoomForHeader = 100

  /**
   * @param content
   *   as `contentOf` gives it
   * @param isAppended
   *   whether an append wrote it, if its name tells
   */
  final case class File(content: String, rows: Long, isAppended: Option[Boolean] = None)

  /**
   * The new files hold the rows of the old ones in their order, except those that were deleted.
   *
   * @param path
   *   in a bucket, that of an old file that may have been appended. It tells which streams have missed the file
   */
  final case class Entry(
      time: Long,
      isCompaction: Boolean,
      old: Seq[File],
      now: Seq[File],
      deletedRows: Seq[RowSpan],
      path: Option[String] = None
  )

  /** Enough of a file's version to tell it from the others of a dataset. */
  def contentOf(version: String): String = version.take(16)

  /** A damaged log is as good as one that has forgotten everything. */
  def read(snapshot: Snapshot, path: String = Path): EditLog = snapshot.find(Seq(path)).headOption match {
    case None => Empty
    case Some(file) =>
      val log = if (file.size > MaxBytes) None else parse(snapshot.readAll(file), snapshot.name)
      log.getOrElse(EditLog(Vector.empty, System.currentTimeMillis()))
  }

  /** The path and the text of the log, once these edits are made to the snapshot. */
  def after(snapshot: Snapshot, edits: Seq[EditedFiles], isCompaction: Boolean, time: Long): (String, String) =
    Path -> text(extended(read(snapshot), edits, isCompaction, time, withPaths = snapshot.commit.isEmpty))

  /** The text of a log, if these new files of its last edit go into Git, where they get other versions. */
  def withGitIds(logText: String, inGit: Seq[StoredObject]): String =
    if (inGit.isEmpty) logText
    else {
      val log = parse(logText.getBytes(UTF_8), Path).get
      val gitIds = inGit.map(stored => contentAsLargeFile(stored) -> contentOf(stored.gitId.get)).toMap
      def committed(file: File) = file.copy(content = gitIds.getOrElse(file.content, file.content))
      val lastTime = log.newest
      val (earlier, last) = log.entries.span(_.time < lastTime)
      text(log.copy(entries = earlier ++ last.map(entry => entry.copy(now = entry.now.map(committed)))))
    }

  private def contentAsLargeFile(stored: StoredObject): String = contentOf(
    stored.sha256.orElse(stored.xetHash).mkString
  )

  /** Whether a file of a bucket was written by an append or by another tool. */
  def mayBeAppended(path: String): Boolean = WriteTag.of(path).forall(_.isAppend)

  private[sparkhf] def extended(
      log: EditLog,
      edits: Seq[EditedFiles],
      isCompaction: Boolean,
      time: Long,
      withPaths: Boolean = false
  ): EditLog = {
    val loggedAt = math.max(time, log.newest + 1)
    // A stream reads a file whole or not at all, so deleted rows matter only where several files were joined.
    val mixed = mutable.Set.empty[String]
    def isMixed(old: Seq[File]) = old.size > 1 || old.exists(file => mixed(file.content))
    for (entry <- log.entries if isMixed(entry.old)) mixed ++= entry.now.map(_.content)

    val added = for (edit <- edits if edit.old.nonEmpty) yield {
      val old = edit.old.map { case (file, rows) =>
        File(contentOf(file.version), rows, WriteTag.of(file.path).map(_.isAppend))
      }
      val now = edit.now.map { case (stored, rows) =>
        File(contentAsLargeFile(stored), rows)
      }
      val isWorthNoting = isMixed(old) && edit.deletedRows.size <= MaxDeletedSpans
      val path = if (withPaths) edit.old.map(_._1.path).find(mayBeAppended) else None
      Entry(loggedAt, isCompaction, old, now, if (isWorthNoting) edit.deletedRows else Nil, path)
    }
    log.copy(entries = log.entries ++ added)
  }

  /** A line for each of the newest entries that fit. */
  private[sparkhf] def text(log: EditLog): String = {
    val lines = log.entries.map(entry => toJson(entry).toString)
    val bytesFromEach = lines.scanRight(RoomForHeader.toLong)((line, later) => later + line.length + 2)
    val dropped = bytesFromEach.indexWhere(_ <= MaxBytes)
    val forgottenUntil = (log.forgottenUntil +: log.entries.take(dropped).map(_.time)).max
    lines
      .drop(dropped)
      .mkString(s"""{"version":$Version,"forgottenUntil":$forgottenUntil,"edits":[\n""", ",\n", "\n]}\n")
  }

  private[sparkhf] def parse(bytes: Array[Byte], dataset: String): Option[EditLog] = {
    val json =
      try Json.parse(new String(bytes, UTF_8))
      catch { case _: IOException => Json.obj() }
    val version = json.path("version").asInt
    if (version > Version) throw StreamErrors.laterEditLog(Path, dataset, version, Version)
    val entries = json.path("edits").items.map(fromJson)
    if (version == Version && entries.forall(isSound)) Some(EditLog(entries, json.path("forgottenUntil").asLong))
    else None
  }

  private def isSound(entry: Entry): Boolean = {
    val bounds = 0L +: entry.deletedRows.flatMap(span => Seq(span.start, span.end)) :+ entry.old.map(_.rows).sum
    entry.old.nonEmpty && (entry.old ++ entry.now).forall(_.rows >= 0) && bounds == bounds.sorted
  }

  private def toJson(entry: Entry): JsonNode = Json.obj(
    "time" -> entry.time,
    "compaction" -> entry.isCompaction,
    "old" -> entry.old.map(file => Seq[Any](file.content, file.rows) ++ file.isAppended),
    "new" -> entry.now.map(file => Seq[Any](file.content, file.rows)),
    "deleted" -> entry.deletedRows.map(span => Seq(span.start, span.end)),
    "path" -> entry.path
  )

  private def fromJson(json: JsonNode): Entry = {
    def files(key: String) = json.path(key).items.map { row =>
      File(row.path(0).asText, row.path(1).asLong(-1), Option(row.get(2)).map(_.asBoolean))
    }
    val deleted = json.path("deleted").items.map(row => RowSpan(row.path(0).asLong(-1), row.path(1).asLong(-1)))
    Entry(
      json.path("time").asLong,
      json.path("compaction").asBoolean,
      files("old"),
      files("new"),
      deleted,
      json.text("path")
    )
  }
}
