package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.unsupported

/** What stops one file from being rewritten. */
object RewriteErrors {
  def cannotConvert(column: String, from: String, to: String): UsageException = new UsageException(
    "HF_SCHEMA_MISMATCH",
    s"Column '$column' cannot change from $from to $to. Add a column of the new type, fill it, and drop the old one."
  )

  def noSuchRow(file: String, row: Long, rows: Long): ConflictException = new ConflictException(
    "HF_STALE_READ",
    s"The edit names row $row of '$file', which has only $rows rows. Load the dataset again, and redo your change."
  )

  def losesNanoseconds(file: String, column: String): UsageException = unsupported(
    s"This change would cut the nanoseconds of column '$column' in '$file' to Spark's microseconds. If that is " +
      "acceptable, write the rows to another dataset."
  )
}
