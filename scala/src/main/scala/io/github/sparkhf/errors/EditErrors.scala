package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.layoutConflict
import io.github.sparkhf.errors.CommonCodes.unsupported
import io.github.sparkhf.errors.HuggingFaceException.choices

/** Reasons why a dataset cannot be changed in place. A `target` is a split in words: "split 'train' of user/name". */
object EditErrors {
  private val ConvertFirst =
    "Load it and write it to a new dataset, which stores it as Parquet, and change that one."

  def otherFormat(target: String, file: String): UsageException = unsupported(
    s"Cannot change the $target in place: only Parquet files or plain .jsonl files can be edited, and its config " +
      s"holds '$file'. $ConvertFirst"
  )

  def onlyTheHubsCopy(target: String): UsageException = unsupported(
    s"Cannot change the $target in place: its rows are read from the Hub's Parquet copy of its files. $ConvertFirst"
  )

  def hiddenByCard(target: String, key: String): UsageException = layoutConflict(
    s"Cannot change the $target in place: the card gives the config '$key', which hides part of its files. Remove " +
      "that key from the card, or load the rows and write them to another config."
  )

  def notOneWholeSplit(target: String): UsageException = unsupported(
    s"Cannot change the $target in place, since the read does not take just that split with all of its rows and " +
      "columns. Name one split, without a slice and without the options columns, filters, data_dir and data_files."
  )

  def sharedSchema(target: String, other: String): UsageException = layoutConflict(
    s"Cannot change the columns of the $target: the $other shares its files and has others, which would keep the old " +
      "columns. Change a config that holds the files of both, or write the rows to a config in another folder."
  )

  def joinsUnlikeFiles(target: String, files: Seq[String]): UsageException = layoutConflict(
    s"Cannot join ${choices(files)} of the $target: they differ in their partition or in the splits that hold them. " +
      "Join only files that share both."
  )

  def fileChanged(target: String, file: String): ConflictException =
    conflict(target, s"another write has replaced or deleted '$file'")

  def appendedInOldSchema(target: String, file: String): AppendedMeanwhile = new AppendedMeanwhile(
    staleRead(target, s"another write has added '$file', which would keep the old columns")
  )

  /** @param cause what another writer did, as a clause */
  def conflict(target: String, cause: String): ConflictException =
    new ConflictException("HF_STALE_READ", staleRead(target, cause))

  private def staleRead(target: String, cause: String): String =
    s"Cannot change the $target: since it was read, $cause. Nothing was written; load it again and repeat the change."
}

/** A change of columns has missed a file that was added while it ran. It can simply be made again. */
final class AppendedMeanwhile(message: String) extends ConflictException("HF_STALE_READ", message)
