package io.github.sparkhf.store

/** The rows of a file from `start` up to but not including `end`. */
final case class RowSpan(start: Long, end: Long) {
  def size: Long = end - start
}
