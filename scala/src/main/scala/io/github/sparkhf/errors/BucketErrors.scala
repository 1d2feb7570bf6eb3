package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.laterVersion

/** Errors in publishing to a Storage Bucket, and in reading the journal of its writes. */
object BucketErrors {
  def tooBusy(dataset: String): ConflictException = new ConflictException(
    "HF_BUCKET_BUSY",
    s"Other writers kept changing $dataset, so nothing was read or written. Run the job again."
  )

  def outcomeUnknown(dataset: String, cause: HuggingFaceException): UnavailableException = new UnavailableException(
    "HF_OUTCOME_UNKNOWN",
    s"The Hub did not confirm the write to $dataset, which is either whole or absent. With a write_id, run the job " +
      s"again; without one, first load the dataset to see which. The cause: ${cause.getMessage}",
    cause
  )

  def leftovers(dataset: String, cause: HuggingFaceException): UnavailableException = new UnavailableException(
    "HF_BUCKET_LEFTOVERS",
    s"The write to $dataset is published, and the connector reads just its rows, but other tools still see files " +
      "that it replaces. The next write there deletes them: run the job again, unless it has no write_id and would " +
      s"change its own result a second time; then append no rows. The cause: ${cause.getMessage}",
    cause
  )

  def damagedJournal(path: String, bucket: String, folder: String): DataException = new DataException(
    "HF_BAD_FILE",
    s"File '$path' of bucket '$bucket' is damaged. While no job writes there, delete the folder '$folder'."
  )

  def laterJournal(path: String, bucket: String, version: Int, known: Int): UsageException =
    laterVersion(s"File '$path' of bucket '$bucket'", version.toString, known)
}
