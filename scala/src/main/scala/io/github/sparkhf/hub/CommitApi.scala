package io.github.sparkhf.hub

import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.upload.StoredObject

/**
 * The calls that publish one write on one branch of a repo. A call that throws `OutcomeUnknown` has looked for its
 * change for as long as that could still land.
 */
trait CommitApi {
  import CommitApi._

  def repoId: String

  /** The commit that the branch names now. */
  def head(): String

  /** The commit after `since` and up to `head` whose description holds the mark. */
  def findCommit(mark: String, since: String, head: String): Option[String]

  /** One atomic commit, which the Hub refuses unless its parent is the head. Gives its id. */
  def commit(header: Header, operations: Seq[Operation]): String

  /** Commits to this pull request, or else opens one. */
  def propose(pullRequest: Option[Int], header: Header, operations: Seq[Operation]): Proposed

  /** This pull request, or else any recent one, if the description of its last commit holds the mark. */
  def findProposed(pullRequest: Option[Int], mark: String): Seq[Proposed]

  def merge(pullRequest: Int, comment: String): Unit

  def isMerged(pullRequest: Int): Boolean

  /** Tidies up, so a failure is only logged. */
  def close(pullRequest: Int): Unit

  /** Pauses before another try, or throws the failure once the user's patience is spent. */
  def waitAfter(failure: HuggingFaceException): Unit
}

object CommitApi {

  /** @param mark a part of the description that no other change has */
  final case class Header(summary: String, description: String, parent: String, mark: String)

  /** A pull request and its last commit. */
  final case class Proposed(number: Int, commit: String, description: String)

  sealed trait Operation extends Product with Serializable
  final case class AddStored(path: String, content: StoredObject) extends Operation
  final case class AddText(path: String, text: String) extends Operation
  final case class Delete(path: String) extends Operation
}
