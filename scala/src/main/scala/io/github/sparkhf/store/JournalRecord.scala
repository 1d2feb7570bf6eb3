package io.github.sparkhf.store

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps

/** A path with the Xet hash that a write gave it, or none if the write deleted it. */
final case class PathChange(path: String, hash: Option[String], time: Long)

final case class RecentWrite(slot: Long, id: String, time: Long)

/** A small file that writes replace under one name: a card or a receipt. */
final case class StoredText(hash: String, bytes: Array[Byte])

/**
 * One write to a bucket, with all that readers must know of the writes before it. Paths start at the journal's home.
 *
 * @param adds
 *   the hash of each file that the write adds, by path; `deletes` likewise
 * @param textsBefore
 *   what the texts among `adds` held before
 * @param texts
 *   what the texts that writers have changed hold once this write is done
 * @param recentWrites
 *   this write and those shortly before it
 * @param recent
 *   their changes, which a listing may not show yet
 * @param undone
 *   what abandoned writes have added, or may still add
 */
final case class JournalRecord(
    slot: Long = 0,
    adds: Map[String, String] = Map.empty,
    deletes: Map[String, String] = Map.empty,
    textsBefore: Map[String, StoredText] = Map.empty,
    texts: Map[String, StoredText] = Map.empty,
    recentWrites: Seq[RecentWrite] = Nil,
    recent: Seq[PathChange] = Nil,
    undone: Seq[PathChange] = Nil
) {
  def includes(writeId: String): Boolean = recentWrites.exists(_.id == writeId)

  def bytes: Array[Byte] = {
    def hashes(files: Map[String, String]) = Json.obj(files.toSeq: _*)
    def contents(files: Map[String, StoredText]) =
      Json.obj(files.toSeq.map { case (path, text) =>
        path -> Json.obj("hash" -> text.hash, "bytes" -> text.bytes)
      }: _*)
    def changes(all: Seq[PathChange]) =
      all.map(one => Json.obj("path" -> one.path, "hash" -> one.hash, "time" -> one.time))
    Json.mapper.writeValueAsBytes(
      Json.obj(
        "version" -> JournalRecord.Version,
        "slot" -> slot,
        "adds" -> hashes(adds),
        "deletes" -> hashes(deletes),
        "textsBefore" -> contents(textsBefore),
        "texts" -> contents(texts),
        "recentWrites" -> recentWrites.map(one => Json.obj("slot" -> one.slot, "id" -> one.id, "time" -> one.time)),
        "recent" -> changes(recent),
        "undone" -> changes(undone)
      )
    )
  }
}

object JournalRecord {
  val Version = 1

  def fromJson(json: JsonNode): JournalRecord = {
    def hashes(key: String) = json.path(key).entries.map { case (path, hash) => path -> hash.asText }.toMap
    def stored(text: JsonNode) = StoredText(text.path("hash").asText, text.path("bytes").binaryValue)
    def contents(key: String) = json.path(key).entries.map { case (path, text) => path -> stored(text) }.toMap
    def write(one: JsonNode) = RecentWrite(one.path("slot").asLong, one.path("id").asText, one.path("time").asLong)
    def changes(key: String) =
      json.path(key).items.map(one => PathChange(one.path("path").asText, one.text("hash"), one.path("time").asLong))
    JournalRecord(
      json.path("slot").asLong,
      hashes("adds"),
      hashes("deletes"),
      contents("textsBefore"),
      contents("texts"),
      json.path("recentWrites").items.map(write),
      changes("recent"),
      changes("undone")
    )
  }
}
