package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.unsupported

/** Reasons why a write cannot be published. */
object CommitErrors {
  def ownerMissing(repo: String): UsageException =
    invalidOption(s"Name the new dataset with its owner, as 'user/$repo'.")

  def needsXet(repo: String): UsageException =
    unsupported(s"Dataset '$repo' takes uploads only by Xet. Unset HF_HUB_DISABLE_XET.")

  def ignored(repo: String, path: String): UsageException = invalidOption(
    s"The .gitignore of '$repo' excludes '$path'. Change that file, or choose another data_dir."
  )

  def notABranch(repo: String, revision: String): UsageException = invalidOption(
    s"Revision '$revision' of '$repo' is a tag or a commit, which cannot change. Name a branch, or a new one."
  )

  def notPrivate(name: String): UsageException = new UsageException(
    "HF_NOT_PRIVATE",
    s"'$name' is public, but the option private is true. Nothing was published. Make it private in its settings on " +
      "the Hub, or write to another name."
  )

  def cardRefused(repo: String, reason: String): DataException = new DataException(
    "HF_BAD_CARD",
    s"The Hub refuses the card that this write would give '$repo': ${reason.stripSuffix(".")}. Nothing was written. " +
      "Correct its README.md, or the option that sets this value."
  )

  def tooLarge(repo: String, operations: Int, cause: Throwable): DataException = new DataException(
    "HF_LIMIT_EXCEEDED",
    s"The Hub takes the $operations changes to '$repo' neither as one commit nor through a pull request. Nothing was " +
      "written. Write fewer and larger files, or write to a branch of a repo that allows pull requests.",
    cause
  )

  def overtaken(repo: String): ConflictException = new ConflictException(
    "HF_COMMIT_CONFLICT",
    s"Other writers kept changing '$repo'. Nothing was written; try again."
  )

  def notStaged(failure: OutcomeUnknown): UnavailableException =
    new UnavailableException("HF_HUB_UNAVAILABLE", s"${failure.problem} The branch is as it was.", failure)

  def cancelled(target: String): UnavailableException = new UnavailableException(
    "HF_OUTCOME_UNKNOWN",
    s"The write to the $target was cancelled during its commit. A request that the Hub already has may land within " +
      "a minute: all of the write, or none. Look at the dataset before you run it again; with the option write_id, " +
      "a rerun is always safe."
  )

  def mayHaveLanded(failure: HuggingFaceException): UnavailableException = new UnavailableException(
    "HF_OUTCOME_UNKNOWN",
    s"${HubErrors.withoutCode(failure)} The Hub did not say whether the write landed: all of it did, or none. Look " +
      "at the dataset's history before you run it again; with the option write_id, a rerun is always safe.",
    failure
  )
}
