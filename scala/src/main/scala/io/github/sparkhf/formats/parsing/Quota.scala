package io.github.sparkhf.formats.parsing

/**
 * How much of a file, or of all members of an archive, is to be read. A sample stops at the first row past `bytes`.
 *
 * @param setsTypes
 *   whether `datasets` takes its types from this file. Then the sample goes at least as far as it does
 */
final class Quota(val bytes: Long, val setsTypes: Boolean = false) {

  /** Whether the sample stopped with rows unread. */
  var leftRows: Boolean = false

  /** The bytes of text that were read so far. */
  var spent: Long = 0L

  def isLimited: Boolean = bytes != Long.MaxValue
}

object Quota {
  def unlimited: Quota = new Quota(Long.MaxValue)
}
