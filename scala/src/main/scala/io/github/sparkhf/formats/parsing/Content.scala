package io.github.sparkhf.formats.parsing

import java.io.InputStream

/**
 * The text of a file, a member of an archive or a part of a file, unpacked and in UTF-8.
 *
 * @param name
 *   the path of the file or member
 * @param place
 *   how messages name it
 * @param start
 *   its offset in the file, known once it has been read from
 */
final class Content(val name: String, place: String, in: InputStream, val quota: Quota, start: () => Long)
    extends ArrayInput {
  private var delivered = 0L

  /** What is left of the quota, after earlier members of the archive. */
  val budget: Long = quota.bytes - quota.spent

  def count: Long = delivered

  def isFromStart: Boolean = start() == 0

  override def read(target: Array[Byte], offset: Int, length: Int): Int = {
    val got = in.read(target, offset, length)
    delivered += math.max(got, 0)
    quota.spent += math.max(got, 0)
    got
  }

  override def close(): Unit = in.close()

  /** How a message names this line. */
  def at(line: Long, column: Int = 0): String = {
    val origin = if (isFromStart) "" else s" counted from byte ${start()}"
    s"$place, line $line$origin${if (column > 0) s", column $column" else ""}"
  }
}

object Content {
  val MaxRowBytes: Int = 128 << 20
  val MaxColumns: Int = 100000
  val MaxNameLength: Int = 1 << 20

  /** One after another. A spreadsheet may leave a million, but a small gzip file can hold billions. */
  val MaxEmptyLines: Int = 2000000
}

/** A stream that is only ever read in bulk. */
abstract class ArrayInput extends InputStream {
  final override def read(): Int = {
    val one = new Array[Byte](1)
    if (read(one, 0, 1) < 0) -1 else one(0) & 0xff
  }
}
