package io.github.sparkhf.streaming

import com.fasterxml.jackson.databind.JsonNode
import org.apache.commons.codec.digest.DigestUtils

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.StreamErrors
import io.github.sparkhf.store.RowSpan

/** A file as a stream knows it again. */
private final case class ListedFile(split: String, path: String, version: String) {
  def content: (String, String) = (split, version)
}

/**
 * A file, and those of its rows that the stream has yet to give.
 *
 * @param commit
 *   one that has the file, if the dataset has it no more
 */
private final case class Unread(file: ListedFile, rows: Seq[RowSpan] = Unread.All, commit: Option[String] = None) {
  def isWhole: Boolean = rows == Unread.All
}

private object Unread {
  val All: Seq[RowSpan] = Seq(RowSpan(0, Long.MaxValue))
}

/**
 * The files of a dataset at one moment: those that the stream had read by then, and the others in the order to read them.
 *
 * @param time
 *   when a bucket was listed, or 0
 * @param loggedUntil
 *   the time of the newest edit in each of a bucket's logs, by the log's folder
 */
private final case class Listing(
    read: Vector[ListedFile],
    added: Vector[Unread],
    time: Long = 0,
    loggedUntil: Map[String, Long] = Map.empty
) {
  import Listing._

  /** A listing of whole files has the first version, so that one that was stored in it keeps its digest. */
  lazy val bytes: Array[Byte] = {
    val isPlain = time == 0 && loggedUntil.isEmpty && added.forall(entry => entry == Unread(entry.file))
    val json = Json.obj(
      "version" -> (if (isPlain) 1 else Version),
      "read" -> read.map(fieldsOf),
      "added" -> added.map(fieldsOf),
      "time" -> (if (isPlain) None else Some(time)),
      "loggedUntil" -> (if (loggedUntil.isEmpty) None else Some(Json.obj(loggedUntil.toSeq.sorted: _*)))
    )
    Json.mapper.writeValueAsBytes(json)
  }

  lazy val digest: String = digestOf(bytes)

  /** The same files, once `count` of the added ones have been read. */
  def after(count: Int): Listing =
    copy(read ++ added.take(count).filter(_.commit.isEmpty).map(_.file), added.drop(count))

  /** The files that the dataset had. */
  def present: Vector[Unread] = read.map(Unread(_, Nil)) ++ added.filter(_.commit.isEmpty)

  /** The unread files that only earlier commits have. */
  def past: Vector[Unread] = added.filter(_.commit.nonEmpty)
}

private object Listing {
  val Empty: Listing = Listing(Vector.empty, Vector.empty)

  private val Version = 2

  def of(entries: Vector[Unread]): Listing = {
    val (read, added) = entries.partition(_.rows.isEmpty)
    Listing(read.map(_.file), added)
  }

  def digestOf(bytes: Array[Byte]): String = DigestUtils.sha256Hex(bytes).take(16)

  def parse(bytes: Array[Byte]): Listing = {
    val json = Json.mapper.readTree(bytes)
    val version = json.path("version").asLong
    if (version > Version) throw StreamErrors.laterOffset(version, Version)
    Listing(
      json.get("read").items.map(fileOf),
      json.get("added").items.map(unreadOf),
      json.path("time").asLong,
      json.path("loggedUntil").entries.map { case (folder, time) => folder -> time.asLong }.toMap
    )
  }

  private def fieldsOf(file: ListedFile): Seq[Any] = Seq(file.split, file.path, file.version)

  private def fieldsOf(entry: Unread): Seq[Any] =
    if (entry == Unread(entry.file)) fieldsOf(entry.file)
    else {
      val rows = entry.rows.map(span => Seq(span.start, span.end))
      fieldsOf(entry.file) :+ Json.obj("rows" -> rows, "commit" -> entry.commit)
    }

  private def fileOf(fields: JsonNode): ListedFile =
    ListedFile(fields.get(0).asText, fields.get(1).asText, fields.get(2).asText)

  private def unreadOf(fields: JsonNode): Unread = Option(fields.get(3)) match {
    case None => Unread(fileOf(fields))
    case Some(more) =>
      val rows = more.get("rows").items.map(span => RowSpan(span.get(0).asLong, span.get(1).asLong))
      Unread(fileOf(fields), rows, more.text("commit"))
  }
}
