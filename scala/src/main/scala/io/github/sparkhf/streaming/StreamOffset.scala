package io.github.sparkhf.streaming

import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.connector.read.streaming.Offset

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.StreamErrors

/**
 * How far a stream has come: through the first `files` of those that a [[Listing]] adds. Its size does not depend on
 * the dataset's.
 *
 * @param listing
 *   counts the listings that had something to read; 0 is the start
 * @param digest
 *   of the listing's content
 * @param commit
 *   the one that was listed, for a repo
 */
private final case class StreamOffset(listing: Long, digest: String, commit: Option[String], files: Int)
    extends Offset {

  override def json: String = Json
    .obj(
      "version" -> StreamOffset.Version,
      "listing" -> listing,
      "digest" -> digest,
      "commit" -> commit,
      "files" -> files
    )
    .toString

  /** How many of the files that `other`'s listing adds lie before this offset. */
  def filesIn(other: StreamOffset): Int = if (listing == other.listing && digest == other.digest) files else 0
}

private object StreamOffset {

  val Version: Int = 1

  val Start: StreamOffset = StreamOffset(0, Listing.Empty.digest, None, 0)

  private val MaxLength = 1000

  def parse(text: String): StreamOffset = {
    def damaged: Nothing = throw StreamErrors.damagedOffset(text)

    val json = if (text.length > MaxLength) damaged else Try(Json.parse(text)).getOrElse(damaged)
    def number(name: String, most: Long): Long = {
      val node = json.path(name)
      val isInRange = node.isIntegralNumber && node.canConvertToLong && node.asLong >= 0 && node.asLong <= most
      if (isInRange) node.asLong else damaged
    }
    def hex(node: JsonNode): String =
      if (node.isTextual && node.asText.matches("[0-9a-f]{16,64}")) node.asText else damaged

    val version = number("version", Long.MaxValue)
    if (version != Version) throw StreamErrors.laterOffset(version, Version)
    StreamOffset(
      number("listing", Long.MaxValue),
      hex(json.path("digest")),
      json.field("commit").map(hex),
      number("files", Int.MaxValue).toInt
    )
  }
}
