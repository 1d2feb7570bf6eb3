package io.github.sparkhf.write.commit

import java.util.UUID

import scala.annotation.tailrec
import scala.util.control.NonFatal

import org.slf4j.LoggerFactory

import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.errors.ConflictException
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.OutcomeUnknown
import io.github.sparkhf.errors.UnavailableException
import io.github.sparkhf.hub.CommitApi
import io.github.sparkhf.hub.CommitApi._
import io.github.sparkhf.write.plan.Receipt

/**
 * Moves a branch from one whole state to the next. Every try names the commit that it was planned on, so at most one
 * can land, and carries an id by which it is found if its answer is lost.
 *
 * {{{
 * Planning -> Committing ---------> Done
 *    ^     -> Staging -> Merging -> Done     (too large for one commit)
 *    `------- Recovering ---------> Done     (after any failure; done if a try has landed after all)
 * }}}
 *
 * @param plan
 *   what to change on top of a given commit, if anything
 * @param canStage
 *   whether the branch can be the target of a pull request
 */
private final class RepoPublisher(api: CommitApi, maxOperations: Int, canStage: Boolean)(
    plan: String => Option[RepoPublisher.Draft]
) {
  import RepoPublisher._

  private val mark = s"Spark-Write: ${UUID.randomUUID()}"
  private val stagedNote = AddText(StagedNote, mark + "\n")
  private val size = new CommitSize(maxOperations)
  private var mayStage = canStage
  private var mayHaveLanded = false

  /** Gives the repo's page that shows the change, such as `commit/<id>`, or nothing if there was nothing to do. */
  def publish(start: String): Option[String] =
    try run(Planning(start))
    catch { case failure: UnavailableException if mayHaveLanded => throw CommitErrors.mayHaveLanded(failure) }

  /** Leaves the branch alone, and opens a pull request on its head. */
  def propose(): Option[String] = {
    val base = api.head()
    plan(base).map { draft =>
      try s"discussions/${new PullRequest(api, header(draft, base), draft.operations, size).open()}"
      catch { case lost: OutcomeUnknown => throw CommitErrors.notStaged(lost) }
    }
  }

  @tailrec private def run(state: State): Option[String] = state match {
    case Planning(base) => run(choose(base))
    case Committing(base, draft) => run(commit(base, draft))
    case Staging(base, draft) => run(stage(base, draft))
    case Merging(base, draft, number) => run(merge(base, draft, number))
    case Recovering(base, failure, isMendable) => run(recover(base, failure, isMendable))
    case Done(page) => page
  }

  private def choose(base: String): State = plan(base) match {
    case None => Done(None)
    case Some(draft) if mayStage && draft.operations.size > size.operations => Staging(base, draft)
    case Some(draft) => Committing(base, draft)
  }

  private def commit(base: String, draft: Draft): State =
    try {
      val operations = if (draft.stopsMerges) draft.operations :+ stagedNote else draft.operations
      Done(Some(s"commit/${api.commit(header(draft, base), operations)}"))
    } catch {
      case failure: HuggingFaceException =>
        val isTooLarge = size.shrinksAfter(failure, draft.operations.size)
        failure match {
          case _: OutcomeUnknown =>
            mayHaveLanded = true
            Recovering(base, failure, isMendable = true)
          case _ if isTooLarge && !mayStage =>
            Recovering(base, CommitErrors.tooLarge(api.repoId, draft.operations.size, failure), isMendable = false)
          case _: UnavailableException => throw failure
          case _ => Recovering(base, failure, isTooLarge || failure.isInstanceOf[ConflictException])
        }
    }

  private def stage(base: String, draft: Draft): State =
    if (api.head() != base) overtaken(base)
    else
      try {
        val operations = draft.operations :+ stagedNote
        Merging(base, draft, new PullRequest(api, header(draft, base), operations, size).open())
      } catch {
        case lost: OutcomeUnknown => throw CommitErrors.notStaged(lost)
        case refusal: HubError if isAboutStaging(refusal) => withoutStaging(base, refusal)
      }

  /** Unless the pull request is merged or tried again, it is closed, so that no late request can merge it. */
  private def merge(base: String, draft: Draft, number: Int): State = {
    val next =
      try tryMerge(base, draft, number)
      catch {
        // Planning again may end in any exception, such as the one that restarts a MERGE.
        case NonFatal(failure) =>
          api.close(number)
          throw failure
      }
    if (!next.isInstanceOf[Recovering]) next
    else {
      api.close(number)
      // Only once it is closed is the answer final.
      if (api.isMerged(number)) merged(number) else next
    }
  }

  private def tryMerge(base: String, draft: Draft, number: Int): State = {
    val head = api.head()
    // A branch that moved during staging can still take the merge if the same change is right for it now.
    if (head != base && mayHaveLanded && api.isMerged(number)) merged(number)
    else if (head != base && (api.findCommit(mark, base, head).nonEmpty || !plan(head).contains(draft))) overtaken(base)
    else
      try {
        api.merge(number, header(draft, base).description)
        merged(number)
      } catch {
        case failure @ (_: OutcomeUnknown | _: HubError) =>
          mayHaveLanded ||= failure.isInstanceOf[OutcomeUnknown]
          def again(cause: HuggingFaceException) = {
            api.waitAfter(cause)
            Merging(base, draft, number)
          }
          failure match {
            case _ if mayHaveLanded && api.isMerged(number) => merged(number)
            case lost: OutcomeUnknown => again(lost)
            case busy: ConflictException => if (api.head() == base) again(busy) else overtaken(base)
            case refusal: HubError if isAboutStaging(refusal) => withoutStaging(base, refusal)
            case other => throw other
          }
      }
  }

  private def merged(number: Int): State = Done(Some(s"discussions/$number"))

  private def isAboutStaging(refusal: HubError): Boolean = !refusal.isLimit && Set(400, 403, 404)(refusal.status)

  /** A repo's owner can turn pull requests off. One commit may still do: the Hub states 25,000 files as its most. */
  private def withoutStaging(base: String, refusal: HubError): State =
    if (api.head() != base) overtaken(base)
    else {
      log.warn(s"${refusal.getMessage} Sending the write as one commit, without a pull request.")
      mayStage = false
      Recovering(base, refusal, isMendable = true)
    }

  private def overtaken(base: String): State = Recovering(base, CommitErrors.overtaken(api.repoId), isMendable = true)

  private def recover(base: String, failure: HuggingFaceException, isMendable: Boolean): State = {
    if (isMendable) api.waitAfter(failure)
    val head = api.head()
    api.findCommit(mark, base, head) match {
      case Some(own) => Done(Some(s"commit/$own"))
      // A plan that is out of date may be refused for a file that it deletes, and not for its parent.
      case None if isMendable || head != base => Planning(head)
      case None => throw failure
    }
  }

  private def header(draft: Draft, parent: String): Header = {
    val (summary, rest) = draft.message.span(char => char != '\n' && char != '\r')
    val paragraphs = (rest +: draft.description.toSeq).map(_.trim).filter(_.nonEmpty) :+ mark
    Header(summary, paragraphs.mkString("\n\n"), parent, mark)
  }
}

private object RepoPublisher {
  private val log = LoggerFactory.getLogger(classOf[RepoPublisher])

  // A merge has no parent to name. Two writes that both change this file conflict, even if their rows are the same.
  val StagedNote: String = s"${Receipt.Folder}/staged"

  /**
   * What a write would commit.
   *
   * @param stopsMerges
   *   whether even a single commit changes the staged note, so that no write that was staged before it can be merged
   */
  final case class Draft(
      message: String,
      description: Option[String],
      operations: Seq[Operation],
      stopsMerges: Boolean = false
  )

  /** `base` is the commit that the draft was planned on. */
  private sealed trait State
  private final case class Planning(base: String) extends State
  private final case class Committing(base: String, draft: Draft) extends State
  private final case class Staging(base: String, draft: Draft) extends State
  private final case class Merging(base: String, draft: Draft, pullRequest: Int) extends State
  private final case class Done(page: Option[String]) extends State

  /** @param isMendable whether another try may pass even if the branch has not moved */
  private final case class Recovering(base: String, failure: HuggingFaceException, isMendable: Boolean) extends State
}
