package io.github.sparkhf.streaming

import scala.collection.mutable

import org.apache.commons.codec.digest.DigestUtils

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps

/** A file as a stream knows it again. */
private final case class ListedFile(split: String, path: String, version: String) {
  def content: (String, String) = (split, version)
}

/** The files of a dataset at one moment: those that the stream had read by then, and the others in row order. */
private final case class Listing(read: Vector[ListedFile], added: Vector[ListedFile]) {

  lazy val bytes: Array[Byte] = {
    def rows(entries: Vector[ListedFile]) = entries.map(entry => Seq(entry.split, entry.path, entry.version))
    Json.mapper.writeValueAsBytes(
      Json.obj("version" -> StreamOffset.Version, "read" -> rows(read), "added" -> rows(added))
    )
  }

  lazy val digest: String = Listing.digestOf(bytes)

  /**
   * The listing for the files that there are now, once `count` of the added ones have been read. A file that only
   * changed its name is not new: `pyspark_huggingface` renames every shard when it appends.
   *
   * @return
   *   also the files that were read and whose content is gone
   */
  def next(count: Int, now: Vector[ListedFile]): (Listing, Vector[ListedFile]) = {
    val seen = read ++ added.take(count)
    val (gone, appeared) = (seen.diff(now), now.diff(seen))
    val fresh = Listing.withoutContentOf(gone, appeared)
    (Listing(now.diff(fresh), fresh), Listing.withoutContentOf(appeared, gone))
  }
}

private object Listing {
  val Empty: Listing = Listing(Vector.empty, Vector.empty)

  def digestOf(bytes: Array[Byte]): String = DigestUtils.sha256Hex(bytes).take(16)

  def parse(bytes: Array[Byte]): Listing = {
    val json = Json.mapper.readTree(bytes)
    def entries(key: String) =
      json.get(key).items.map(row => ListedFile(row.get(0).asText, row.get(1).asText, row.get(2).asText))
    Listing(entries("read"), entries("added"))
  }

  /** Each of `others` cancels one entry of the same content. */
  private def withoutContentOf(others: Vector[ListedFile], entries: Vector[ListedFile]): Vector[ListedFile] = {
    val left = mutable.Map.empty[(String, String), Int].withDefaultValue(0)
    others.foreach(other => left(other.content) += 1)
    entries.filter { entry => left(entry.content) -= 1; left(entry.content) < 0 }
  }
}
