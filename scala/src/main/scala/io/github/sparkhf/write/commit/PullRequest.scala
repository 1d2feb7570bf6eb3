package io.github.sparkhf.write.commit

import java.util.UUID

import io.github.sparkhf.errors.ConflictException
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.OutcomeUnknown
import io.github.sparkhf.hub.CommitApi
import io.github.sparkhf.hub.CommitApi._

/** Puts a change into a new pull request, in as many commits as it takes. If that fails, the request is closed. */
private final class PullRequest(api: CommitApi, header: Header, operations: Seq[Operation], size: CommitSize) {

  // Each commit's description ends with this and how far it gets, which is how one whose answer was lost is known.
  private val note = s"Spark-Changes: ${UUID.randomUUID()} "

  private var latest: Option[Proposed] = None
  private var mayHaveTwins = false

  /** Gives its number. */
  def open(): Int = {
    try while (latest.isEmpty || sent < operations.size) sendBatch()
    catch {
      case failure: HuggingFaceException =>
        latest.foreach(opened => api.close(opened.number))
        throw failure
    }
    val number = latest.get.number
    if (mayHaveTwins) api.findProposed(None, note).map(_.number).filter(_ != number).foreach(api.close)
    number
  }

  private def sent: Int = latest match {
    case Some(Proposed(_, _, description)) =>
      description.substring(description.lastIndexOf(note) + note.length).takeWhile(_.isDigit).toInt
    case None => 0
  }

  private def sendBatch(): Unit = {
    val batch = operations.drop(sent).take(size.operations)
    val mark = s"$note${sent + batch.size} of ${operations.size}"
    val parent = latest.map(_.commit).getOrElse(header.parent)
    val number = latest.map(_.number)
    try latest = Some(api.propose(number, Header(header.summary, s"${header.description}\n$mark", parent, mark), batch))
    catch {
      case failure: HuggingFaceException =>
        val isLost = failure.isInstanceOf[OutcomeUnknown]
        val isTooLarge = size.shrinksAfter(failure, batch.size)
        if (!isLost && !isTooLarge && !failure.isInstanceOf[ConflictException]) throw failure
        // An opening has no guard, so one that lands later than the Hub should allow is a second pull request.
        mayHaveTwins ||= isLost && number.isEmpty
        api.waitAfter(failure)
        latest = api.findProposed(number, note).lastOption.orElse(latest)
    }
  }
}
