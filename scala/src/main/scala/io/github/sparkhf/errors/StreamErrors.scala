package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.laterVersion
import io.github.sparkhf.errors.CommonCodes.unsupported

/** Errors of the streaming source. */
object StreamErrors {
  def notWholeSplit(dataset: String): UsageException = unsupported(
    "A stream reads whole splits from a dataset's own files, not a slice, a list of splits or the Hub's Parquet " +
      s"copy. Read $dataset with spark.read."
  )

  def manyConfigs(dataset: String): UsageException = unsupported(
    s"A stream follows one config of one path, but this read of $dataset may have several. Load a stream for each, " +
      "and join them with unionByName."
  )

  def fileDeleted(path: String, dataset: String, when: String): ConflictException = sourceChanged(
    s"File '$path' of '$dataset' was deleted $when",
    s"$Skip, or ignoreDeletes=true to go on only past files that are deleted"
  )

  def fileRewritten(path: String, dataset: String, when: String): ConflictException =
    sourceChanged(s"File '$path' of '$dataset' was rewritten $when", ReadAgain)

  def fileReplaced(path: String, dataset: String, when: String): ConflictException =
    sourceChanged(s"File '$path' of '$dataset' was deleted $when, while files came that may hold its rows", ReadAgain)

  def rowsUntraceable(dataset: String): ConflictException = new ConflictException(
    "HF_STREAM_SOURCE_CHANGED",
    s"Files of '$dataset' were replaced, and neither its history nor its log of edits still tells which of their rows " +
      "the stream has given. If repeated rows do no harm, set the option ignoreChanges=true in place of " +
      "skipChangeCommits. To read the dataset as it is, start with a new checkpoint and an empty output."
  )

  def unreadRowsRemoved(path: String, dataset: String): ConflictException = mayLoseRows(
    s"Rows that came to '$dataset' in the file '$path' were deleted, moved or overwritten before the stream read " +
      "them, and only a repo keeps old files"
  )

  def changesForgotten(dataset: String): ConflictException = mayLoseRows(
    s"The log of edits of '$dataset' does not reach back to the stream's last look, so appended rows may have been " +
      "removed before it read them"
  )

  def appendOrOverwrite(path: String, dataset: String): ConflictException = mayLoseRows(
    s"Files of '$dataset' vanished while another tool added '$path', and nothing tells whether that holds new rows " +
      "or rewritten ones"
  )

  def listingLost(path: String): DataException = new DataException(
    "HF_BAD_CHECKPOINT",
    s"The stream's checkpoint file '$path' is missing or damaged. Restore it, or start with a new checkpoint."
  )

  def damagedOffset(offset: String): DataException = new DataException(
    "HF_BAD_CHECKPOINT",
    s"The stream's checkpoint holds the offset '${offset.take(200)}', which is damaged or belongs to another " +
      "source. Restore the checkpoint, or start with a new one."
  )

  def laterOffset(version: Long, known: Int): UsageException =
    laterVersion("The stream's checkpoint", version.toString, known)

  def laterEditLog(path: String, dataset: String, version: Int, known: Int): UsageException =
    laterVersion(s"File '$path' of '$dataset'", version.toString, known)

  private val Skip = "Set the option skipChangeCommits=true to pass over edits and give only appended rows"
  private val ReadAgain = s"$Skip or, if repeated rows do no harm, ignoreChanges=true"

  private def mayLoseRows(what: String) = new ConflictException(
    "HF_STREAM_SOURCE_CHANGED",
    s"$what. To go on without those rows, set the option failOnDataLoss=false. To get every row that is left, and " +
      "some of them twice, set ignoreChanges=true in place of skipChangeCommits."
  )

  private def sourceChanged(what: String, wayOn: String) = new ConflictException(
    "HF_STREAM_SOURCE_CHANGED",
    s"$what, and a stream can only add rows. $wayOn. To read the dataset as it is, start with a new checkpoint and " +
      "an empty output."
  )
}
