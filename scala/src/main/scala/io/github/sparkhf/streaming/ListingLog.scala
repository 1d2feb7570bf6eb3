package io.github.sparkhf.streaming

import java.io.FileNotFoundException

import org.apache.commons.io.IOUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.ChecksumException
import org.apache.hadoop.fs.Path

import io.github.sparkhf.errors.StreamErrors

/**
 * The listings that offsets name, kept in the checkpoint: a bucket has no history, and a repo's can be squashed. Each
 * is saved before Spark learns of it and is named by its content, so a write that is cut short harms nothing.
 */
private final class ListingLog(location: String, conf: Configuration) {
  import ListingLog._

  private val folder = new Path(location)
  private val fileSystem = folder.getFileSystem(conf)
  private var last = (nameOf(StreamOffset.Start), Listing.Empty)
  private var purgedAt = 0L

  def save(offset: StreamOffset, listing: Listing): Unit = if (last._1 != nameOf(offset)) {
    val out = fileSystem.create(new Path(folder, nameOf(offset)), true)
    try out.write(listing.bytes)
    finally out.close()
    last = (nameOf(offset), listing)
  }

  def load(offset: StreamOffset): Listing = {
    if (last._1 != nameOf(offset)) last = (nameOf(offset), read(offset))
    last._2
  }

  /** Forgets listings long before this one. */
  def purge(offset: StreamOffset): Unit = if (offset.listing >= purgedAt + Kept) {
    for (file <- fileSystem.listStatus(folder)) file.getPath.getName match {
      case Name(number) if number.toLong < offset.listing - Kept => fileSystem.delete(file.getPath, false)
      case _ =>
    }
    purgedAt = offset.listing
  }

  private def read(offset: StreamOffset): Listing = if (offset == StreamOffset.Start) Listing.Empty
  else {
    val path = new Path(folder, nameOf(offset))
    def lost = StreamErrors.listingLost(path.toString)
    val bytes =
      try {
        val in = fileSystem.open(path)
        try IOUtils.toByteArray(in)
        finally in.close()
      } catch { case _: FileNotFoundException | _: ChecksumException => throw lost }
    if (Listing.digestOf(bytes) == offset.digest) Listing.parse(bytes) else throw lost
  }
}

private object ListingLog {

  /** Enough for a checkpoint that is rolled back by a few batches. */
  private val Kept = 10
  private val Name = """(\d{1,18})-[0-9a-f]+\.json""".r

  private def nameOf(offset: StreamOffset): String = s"${offset.listing}-${offset.digest}.json"
}
