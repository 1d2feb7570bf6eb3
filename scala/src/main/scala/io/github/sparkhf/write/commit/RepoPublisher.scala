package io.github.sparkhf.write.commit

import java.nio.charset.StandardCharsets.UTF_8
import java.util.UUID

import scala.annotation.tailrec
import scala.util.Try

import org.slf4j.LoggerFactory

import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.errors.HubAnswer
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.OutcomeUnknown
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.hub.RepoWriteApi
import io.github.sparkhf.hub.RepoWriteApi._
import io.github.sparkhf.hub.http.HubError
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.RepoSnapshot
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan.Change
import io.github.sparkhf.write.plan.Receipt

/** The Hub will not take a change as one commit, and none of it has landed so far. */
private final class TooLarge(cause: HuggingFaceException) extends HuggingFaceException(cause.getMessage, cause)

/**
 * Moves a branch from one whole state to the next. Every try names the commit that it was planned on, so at most one
 * can land, and carries an id by which it is found if its answer is lost.
 *
 * @param stages
 *   whether a change that is too large for one commit may go through a pull request
 */
private final class RepoPublisher(api: RepoWriteApi, branch: String, options: WriteOptions, stages: Boolean) {
  import RepoPublisher._

  private val repo = api.repo
  private val id = UUID.randomUUID().toString
  private var maxOperations = options.maxOperationsPerCommit
  private var mayStage = stages && !branch.startsWith("refs/")
  private var oversized = 0
  private var inVain = 0
  private var unclear = Vector.empty[OutcomeUnknown]
  private var merging: Option[Int] = None
  private var mergeStalled = false
  private var sent = Vector.empty[(CommitHeader, Change)]

  /** Whether the Hub left open what became of a try. */
  def mayHaveLanded: Boolean = unclear.nonEmpty

  /** Whether such a try has landed after all, between the two commits. */
  def hasLanded(head: String, since: String): Boolean = mayHaveLanded && ownCommit(head, since).isDefined

  def publish(start: RepoSnapshot, plan: Snapshot => Option[Change]): Unit = {
    @tailrec def attempt(base: RepoSnapshot, failures: Int): Unit = {
      val failure = plan(base).flatMap { change =>
        try { send(change, base.commitId, plan); None }
        catch { case error @ (_: HubError | _: OutcomeUnknown) => Some(error.asInstanceOf[HuggingFaceException]) }
      }
      if (failure.isDefined) {
        val error = failure.get
        unclear ++= Some(error).collect { case lost: OutcomeUnknown => lost }
        if (options.createPullRequest) throw error
        repo.client.backOff(failures)
        val head = headNow()
        val hasMoved = head != base.commitId
        inVain = if (hasMoved) 0 else inVain + 1
        val landed = if (hasMoved) ownCommit(head, base.commitId) else None
        if (landed.isDefined) report(landed.get)
        else if (oversized >= (if (error.isInstanceOf[HubError]) 1 else 2)) throw new TooLarge(error)
        else if (failures >= MaxConflicts || isHopeless || !mayPass(error, hasMoved)) throw error
        else attempt(if (hasMoved) new RepoSnapshot(repo, head) else base, failures + 1)
      }
    }
    try attempt(if (options.createPullRequest) current(start) else start, 0)
    catch {
      case error: HuggingFaceException if mayHaveLanded && !error.isInstanceOf[TooLarge] =>
        throw CommitErrors.mayHaveLanded(error)
    }
  }

  private def send(change: Change, parent: String, plan: Snapshot => Option[Change]): Unit = {
    val adds = change.files.map { case (path, content) => AddStored(path, content) }
    val texts = (change.cards ++ change.receipt).map { case (path, text) => AddText(path, text) }
    val operations = change.deletes.toVector.map(Delete(_)) ++ adds ++ texts
    val (summary, rest) = options.commitMessage.getOrElse(change.title).span(char => char != '\n' && char != '\r')
    val paragraphs = (rest +: options.commitDescription.toSeq).map(_.trim).filter(_.nonEmpty) :+ s"Spark-Write: $id"
    val header = CommitHeader(summary, paragraphs.mkString("\n\n"), parent)
    sent = sent.filter(_._1.parent == parent) :+ (header -> change)
    def proposal(more: Operation*) = new PullRequest(api, branch, header, operations ++ more, maxOperations)

    def commit(): Unit =
      try report(api.commit(branch, asPullRequest = false, header, operations).commit)
      catch {
        case error: HuggingFaceException if PullRequest.isTooLarge(error, operations.size) =>
          // One 5xx says little about size.
          if (!mayStage) oversized += 1
          else if (error.isInstanceOf[HubError] || mayHaveLanded) maxOperations = operations.size / 2
          throw error
      }

    if (options.createPullRequest) log.info(s"Opened ${address(s"discussions/${proposal().open()}")}")
    else if (operations.size <= maxOperations || !mayStage) commit()
    else {
      // A branch that moved during staging can still take the merge if the same change is right for it now.
      def isStillRight = {
        val head = headNow()
        head == parent || ownCommit(head, parent).isEmpty && plan(new RepoSnapshot(repo, head)).contains(change)
      }
      // A 409 may mean a busy branch, but a second one that the pull request cannot be merged as it is.
      val refusals = NotOffered ++ merging.map(_ => 409)
      val staged =
        try { stage(proposal(AddText(StagedNote, id + "\n")), header, isStillRight); true }
        catch { case error: HubError if refusals(error.status) && headNow() == parent => false }
      if (!staged) {
        log.warn(
          s"The Hub would not stage this write in a pull request. Sending all ${operations.size} changes at once."
        )
        mayStage = false
        commit()
      }
    }
  }

  /** Too many changes for one request go into a pull request, whose merge is one commit. */
  private def stage(proposal: PullRequest, header: CommitHeader, isStillRight: => Boolean): Unit = {
    if (headNow() != header.parent) throw moved
    val number =
      try proposal.open()
      catch {
        case lost: OutcomeUnknown => throw CommitErrors.notStaged(lost)
      }
    try {
      if (!isStillRight) throw moved
      merging = Some(number)
      def hasMerged =
        Some(headNow()).filter(_ != header.parent).exists(ownCommit(_, header.parent).nonEmpty)
      api.merge(number, header.description)(hasMerged, mayRepeat = isStillRight)
    } catch {
      case error: HuggingFaceException =>
        mergeStalled = PullRequest.isStall(error)
        // Once closed, it cannot be merged late by a request that timed out.
        Try(api.close(number))
        throw error
    }
    Try(report(headNow()))
  }

  private def headNow(): String = repo.head(Some(branch)).commit

  private def current(start: RepoSnapshot): RepoSnapshot =
    Some(headNow()).filter(_ != start.commitId).fold(start)(new RepoSnapshot(repo, _))

  private def ownCommit(head: String, since: String): Option[String] = {
    var oldest = Option.empty[RepoApi.Commit]
    repo
      .commits(head)
      .takeWhile(_.id != since)
      .find { commit => oldest = Some(commit); (commit.title + commit.message).contains(id) }
      .orElse(oldest.filter(looksOwn(_, since)))
      .map(_.id)
      .orElse(Some(head).filter(_ => merging.exists(number => hasStagedNote(head) || api.isMerged(number))))
  }

  /** For a Hub whose history leaves descriptions out: the parent, the title and the files tell. */
  private def looksOwn(commit: RepoApi.Commit, parent: String): Boolean =
    mayHaveLanded && commit.message.trim.isEmpty && sent.exists { case (header, change) =>
      lazy val stored = repo.find(commit.id, change.files.map(_._1)).map(file => file.path -> file).toMap
      def isStored(path: String, content: StoredObject) = stored.get(path).exists { file =>
        content.sha256.fold(file.xetHash == content.xetHash)(file.sha256.contains)
      }
      header.parent == parent && header.summary == commit.title && change.files.nonEmpty &&
      change.files.forall { case (path, content) => isStored(path, content) }
    }

  private def hasStagedNote(head: String): Boolean = {
    val snapshot = new RepoSnapshot(repo, head)
    snapshot.find(Seq(StagedNote)).exists(note => new String(snapshot.readAll(note), UTF_8).contains(id))
  }

  private def isHopeless: Boolean =
    mergeStalled || inVain >= MaxInVain || unclear.size >= MaxUnclear || unclear.count(PullRequest.isStall) >= MaxStalls

  private def mayPass(error: HuggingFaceException, hasMoved: Boolean): Boolean = error match {
    case refusal: HubError if PullRequest.isRefusedForSize(refusal) => mayStage
    // A plan that is out of date may be refused for a file that it deletes, and not for its parent.
    case refusal: HubError => Set(409, 412)(refusal.status) || hasMoved && Set(400, 404, 422)(refusal.status)
    case _ => true
  }

  private def moved =
    HubErrors.refused(s"commit to '${repo.id}'", HubAnswer(412, None, "the branch has moved"), hasToken = true)

  private def report(commit: String): Unit = log.info(s"Committed ${address(s"commit/$commit")}")

  private def address(page: String): String = s"${repo.client.access.endpoint}/datasets/${repo.id}/$page"
}

private object RepoPublisher {
  private val log = LoggerFactory.getLogger(classOf[RepoPublisher])

  // A merge has no parent to name. Two writes that both change this file conflict, even if their rows are the same.
  private val StagedNote = s"${Receipt.Folder}/staged"

  private val MaxConflicts = 50
  private val MaxUnclear = 6
  private val MaxStalls = 4

  /** Refusals in a row while nobody else commits: the pauses between them take about 40 seconds. */
  private val MaxInVain = 12
  private val NotOffered = Set(400, 403, 404, 405, 501)
}
