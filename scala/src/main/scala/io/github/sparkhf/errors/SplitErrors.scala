package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.unsupported

/** Refusals of `DROP TABLE` and `ALTER TABLE ... RENAME TO`. */
object SplitErrors {
  def purge(table: String): UsageException = unsupported(
    s"Cannot purge $table: a repo keeps dropped files in its history. Leave out PURGE, and then erase the history " +
      "with super_squash_history of huggingface_hub if the rows must be gone for good."
  )

  def notASplit(table: String): UsageException = unsupported(
    s"Cannot drop or rename $table, which names files and not a split. Name it as owner.name.config.split, " +
      "or by the folder of a bucket that it was written to."
  )

  def renameElsewhere(table: String, to: String, example: String): UsageException = unsupported(
    s"Cannot rename $table to $to: a split can be renamed only within its config, as in RENAME TO $example. To move " +
      "it, use CREATE TABLE ... AS SELECT and DROP TABLE. A dataset is renamed on the Hub."
  )

  def nameTaken(target: String, taken: String): ConflictException = new ConflictException(
    "HF_SPLIT_EXISTS",
    s"Cannot rename the $target: its config already has the split '$taken'. Drop that first, or choose another name."
  )

  def gone(target: String): ConflictException = new ConflictException(
    "HF_STALE_READ",
    s"Another writer has removed the $target. Nothing was renamed; look at the dataset with SHOW TABLES."
  )
}
