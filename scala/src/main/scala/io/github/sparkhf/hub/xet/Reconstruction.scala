package io.github.sparkhf.hub.xet

import java.io.IOException

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.hub.http.Secret

/** The storage server's recipe for a range of a file: which parts of which xorbs to fetch, and where each belongs. */
private[xet] object Reconstruction {

  /** Above any xorb, with its chunks' headers. */
  private val MaxFetchBytes = 80 << 20

  /** Chunks `[start, end)` of a xorb. */
  final case class Span(xorb: String, start: Int, end: Int) {
    def covers(other: Span): Boolean = xorb == other.xorb && start <= other.start && other.end <= end
  }

  /** A signed URL, good for exactly these bytes of the xorb. */
  final case class Fetch(span: Span, url: Secret, offset: Long, length: Int)

  /** `position` counts from the start of the range asked for, so the first term's may be negative. */
  final case class Term(span: Span, position: Long, size: Long, fetch: Fetch)

  /** Reads either version of the answer. The terms cover all of the `length` bytes that were asked for. */
  def parse(json: JsonNode, length: Long): Vector[Term] = {
    val fetches = (fetchesV1(json) ++ fetchesV2(json)).groupBy(_.span.xorb)
    var position = -json.path("offset_into_first_range").asLong
    if (position > 0) throw malformed
    val terms = json.path("terms").items.map { term =>
      val chunks = span(term.path("hash").asText, term.path("range"))
      val fetch = fetches.getOrElse(chunks.xorb, Nil).find(_.span.covers(chunks)).getOrElse(throw malformed)
      val size = term.path("unpacked_length").asLong
      if (size <= 0 || size > Int.MaxValue) throw malformed
      position += size
      Term(chunks, position - size, size, fetch)
    }
    if (position < length) throw malformed
    terms.filter(term => term.position < length && term.position + term.size > 0)
  }

  private def fetchesV1(json: JsonNode): Vector[Fetch] =
    for ((xorb, entries) <- json.path("fetch_info").entries; entry <- entries.items)
      yield fetch(xorb, entry.path("url"), entry.path("range"), entry.path("url_range"))

  private def fetchesV2(json: JsonNode): Vector[Fetch] =
    for ((xorb, entries) <- json.path("xorbs").entries; entry <- entries.items; range <- entry.path("ranges").items)
      yield fetch(xorb, entry.path("url"), range.path("chunks"), range.path("bytes"))

  private def fetch(xorb: String, url: JsonNode, chunks: JsonNode, bytes: JsonNode): Fetch = {
    val offset = bytes.path("start").asLong
    val length = bytes.path("end").asLong - offset + 1
    if (offset < 0 || length <= 0 || length > MaxFetchBytes) throw malformed
    Fetch(span(xorb, chunks), Secret(url.asText), offset, length.toInt)
  }

  private def span(xorb: String, range: JsonNode): Span = {
    val (start, end) = (range.path("start").asInt, range.path("end").asInt)
    if (start < 0 || start >= end) throw malformed
    Span(xorb, start, end)
  }

  private def malformed = new IOException("the storage server's description of the file is incomplete")
}
