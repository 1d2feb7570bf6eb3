package io.github.sparkhf.write.commit

import scala.util.Try

import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.OutcomeUnknown
import io.github.sparkhf.hub.RepoWriteApi
import io.github.sparkhf.hub.RepoWriteApi._
import io.github.sparkhf.hub.http.HubError

/** Puts a change into a new pull request, in as many commits as it takes. If that fails, the request is closed. */
private final class PullRequest(
    api: RepoWriteApi,
    branch: String,
    header: CommitHeader,
    operations: Seq[Operation],
    maxOperations: Int
) {
  import PullRequest._

  private var number: Option[Int] = None
  private var parent = header.parent
  private var batchSize = maxOperations
  private var sent = 0
  private var failures, stalls = 0

  /** Gives its number. */
  def open(): Int =
    try {
      while (sent < operations.size) sendBatch()
      number.get
    } catch {
      case error: HuggingFaceException =>
        number.foreach(opened => Try(api.close(opened)))
        throw error
    }

  private def sendBatch(): Unit = {
    val batch = operations.slice(sent, sent + math.min(batchSize, operations.size))
    val note = s"${header.description}\nBase: ${header.parent}\nChanges: "
    val described = CommitHeader(header.summary, s"$note${sent + batch.size} of ${operations.size}", parent)
    try {
      val done = api.commit(number.fold(branch)(n => s"refs/pr/$n"), number.isEmpty, described, batch)
      val opened = number.orElse(done.pullRequest).getOrElse {
        throw HubErrors.failed(s"open a pull request of '${api.repo.id}'", "the Hub's answer names none")
      }
      advance(opened, done.commit, sent + batch.size)
    } catch {
      case error: HuggingFaceException if mayPass(error, batch.size) && failures < MaxFailures =>
        if (isStall(error) && !isTooLarge(error, batch.size)) stalls += 1
        // One 5xx says little about size, and smaller commits spend more of the hourly allowance.
        if (isTooLarge(error, batch.size) && (error.isInstanceOf[HubError] || failures > 0)) batchSize = batch.size / 2
        api.repo.client.backOff(failures)
        failures += 1
        catchUp(note)
        if (stalls >= MaxStalls) throw error
    }
  }

  /** A commit whose answer was lost says in its description how far it got. */
  private def catchUp(note: String): Unit = {
    val candidates = api.pullRequests().filter(found => number.forall(_ == found._1)).take(RecentRequests)
    val progress = for {
      (found, head) <- candidates.iterator
      last <- api.repo.commits(head).take(1) if last.message.contains(note)
    } yield (found, head, last.message.substring(last.message.indexOf(note) + note.length).takeWhile(_.isDigit).toInt)
    for ((found, head, count) <- progress.take(1) if count > sent) advance(found, head, count)
  }

  private def advance(opened: Int, commit: String, count: Int): Unit = {
    number = Some(opened)
    parent = commit
    sent = count
    failures = 0
    stalls = 0
  }
}

private object PullRequest {
  private val MaxFailures = 6
  private val MaxStalls = 3
  private val RecentRequests = 10
  private val AboutTheCount =
    "(?is)(?!.*(directory|folder))(?=.*(files|operations)).*(too many|at most|limit|maximum).*"

  /** The Hub advises this many for a commit, so a failure of fewer has another cause. */
  private val AlwaysSmall = 100

  /** Whether a commit of fewer operations might pass. */
  def isTooLarge(error: HuggingFaceException, operations: Int): Boolean = error match {
    case refusal: HubError => isRefusedForSize(refusal) && operations > 1
    case other => other.isInstanceOf[OutcomeUnknown] && operations > AlwaysSmall
  }

  def isStall(error: HuggingFaceException): Boolean =
    PartialFunction.cond(error) { case lost: OutcomeUnknown => lost.problem.contains("stalled") }

  def isRefusedForSize(refusal: HubError): Boolean =
    refusal.status == 413 || Set(400, 422)(refusal.status) && refusal.reason.matches(AboutTheCount)

  private def mayPass(error: HuggingFaceException, operations: Int): Boolean = error match {
    case refusal: HubError => Set(409, 412)(refusal.status) || isTooLarge(error, operations)
    case other => other.isInstanceOf[OutcomeUnknown]
  }
}
