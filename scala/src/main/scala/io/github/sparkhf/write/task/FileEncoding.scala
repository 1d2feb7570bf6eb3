package io.github.sparkhf.write.task

import java.io.OutputStream

import org.apache.spark.sql.catalyst.InternalRow

/** A file format with its schema and settings. Made on the driver; travels to executors. */
trait FileEncoding extends Serializable {

  /** Starts a file. The encoder never closes the stream. */
  def open(out: OutputStream): FileEncoder
}

/** Turns rows into one file. */
trait FileEncoder {

  /** The row may be reused once this returns. */
  def write(row: InternalRow): Unit

  /** About how long the file would be if it ended now. */
  def size: Long

  def finish(): Encoded
}

/**
 * @param memoryBytes
 *   about what the rows take as Arrow arrays
 * @param misfits
 *   the columns with a value that their feature does not allow
 * @param needsCard
 *   whether it is a copy that may not state the write's features itself
 */
final case class Encoded(memoryBytes: Long, misfits: Set[String] = Set.empty, needsCard: Boolean = false)
