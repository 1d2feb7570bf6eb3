package io.github.sparkhf.hub.upload

import java.io.OutputStream
import java.nio.charset.StandardCharsets.UTF_8

import org.apache.commons.codec.digest.DigestUtils

import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.hub.http.Traffic

/**
 * Content that the Hub now stores, under no path until a commit or a bucket batch names it.
 *
 * @param location
 *   where it waits, in a store that has only paths
 * @param sentBytes
 *   what had to be uploaded, which is less than the size if the Hub had some of the content
 * @param copiedFrom
 *   where a bucket is to take the content from, if it was not uploaded there
 * @param text
 *   the content itself, if a repo may want it in Git
 */
final case class StoredObject(
    size: Long,
    sha256: Option[String],
    xetHash: Option[String],
    location: Option[String] = None,
    sentBytes: Long = 0,
    copiedFrom: Option[CopySource] = None,
    text: Option[String] = None
) {

  /** The version that it has if it is committed to Git. */
  def gitId: Option[String] = text.map { content =>
    DigestUtils.sha1Hex(s"blob $size".getBytes(UTF_8) ++ Array[Byte](0) ++ LosslessText.encode(content))
  }

  /** All that a listing may know it by. */
  def hashes: Set[String] = sha256.toSet ++ xetHash ++ gitId
}

/** A repo or bucket whose content another takes by its hash. `kind` is the Hub's word for it. */
final case class CopySource(kind: String, id: String) {
  def isRepo: Boolean = kind == "dataset"
}

object CopySource {
  def dataset(id: String): CopySource = CopySource("dataset", id)

  def bucket(id: String): CopySource = CopySource("bucket", id)
}

/** One file on its way to the Hub. `close` without `finish` abandons it and frees all that it holds. */
abstract class Upload extends OutputStream {

  /** Waits until the Hub has all of the content. */
  def finish(): StoredObject
}

/** Starts uploads to one repo or bucket. Made on the driver; travels to executors. */
trait Uploader extends Serializable {
  def start(traffic: Traffic): Upload

  /** Uploads content that is in memory. */
  final def store(content: Array[Byte], traffic: Traffic): StoredObject = {
    val upload = start(traffic)
    try {
      upload.write(content)
      upload.finish()
    } finally upload.close()
  }
}
