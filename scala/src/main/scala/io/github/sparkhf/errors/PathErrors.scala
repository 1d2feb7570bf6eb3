package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.unsupported

/** Errors in the address of a dataset, and in the paths of its files. */
object PathErrors {
  def notAnAddress(text: String, cause: String): UsageException = new UsageException(
    "HF_INVALID_PATH",
    s"'$text' is not a dataset's address: $cause. Use 'user/name', 'hf://datasets/user/name[@revision][/glob]', " +
      "'buckets/user/name[/dir]', or a folder such as 'file:/data/name'."
  )

  def fileChanged(path: String, dataset: String): ConflictException = new ConflictException(
    "HF_FILE_CHANGED",
    s"File '$path' of '$dataset' was replaced or deleted after the dataset was loaded. Load the dataset again."
  )

  def cannotPartitionBy(column: String, dataType: String): UsageException = unsupported(
    s"Cannot partition by '$column', which is $dataType. Choose a column of plain strings, numbers, booleans, dates " +
      "or timestamps."
  )
}
