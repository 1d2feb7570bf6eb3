package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.unsupported

/** Errors of `history`, `restore` and `compact`. */
object MaintenanceErrors {
  def noHistory(dataset: String): UsageException = unsupported(
    s"$dataset has no history, because a bucket or folder keeps only its current files. To keep versions, write to a " +
      "dataset repo."
  )

  def partOfRepo(repo: String, operation: String): UsageException = unsupported(
    s"A commit holds all of '$repo', so $operation takes no config, split or folder. Name just the dataset. To bring " +
      "back one split, read it with the option revision and overwrite it."
  )

  def missing(argument: String, operation: String, example: String): UsageException =
    invalidOption(s"The $argument is missing: $operation needs one, such as $example.")

  def purged(repo: String, revision: String, refusal: HubError): DataException = new DataException(
    "HF_BAD_FILE",
    s"The Hub refuses to bring '$repo' back to '$revision' (${refusal.reason}). Nothing was changed. If files of that " +
      "revision were permanently deleted, restore another one.",
    refusal
  )

  def missingRows(repo: String, revision: String, split: String, stated: Long, found: Long): DataException =
    new DataException(
      "HF_BAD_FILE",
      s"At '$revision', the card of '$repo' counts $stated rows in $split, but its files hold $found. They may have " +
        "been permanently deleted. Nothing was changed. Restore another revision, or set allow_missing_rows=true."
    )

  def tooMuchInGit(repo: String, revision: String, mostBytes: Long): DataException = new DataException(
    "HF_LIMIT_EXCEEDED",
    s"Revision '$revision' of '$repo' differs by more than ${mostBytes >> 20} MiB of small files that are kept in Git, " +
      "which a restore has to send again. Nothing was changed. Revert the commits with git."
  )

  def noSuchProcedure(name: String, choices: Seq[String]): UsageException = unsupported(
    s"There is no procedure '$name'. Choose from ${HuggingFaceException.choices(choices)}, in the namespace system."
  )
}
