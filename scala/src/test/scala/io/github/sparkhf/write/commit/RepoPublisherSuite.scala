package io.github.sparkhf.write.commit

import scala.collection.mutable
import scala.util.Random
import scala.util.Try

import io.github.sparkhf.errors._
import io.github.sparkhf.hub.CommitApi
import io.github.sparkhf.hub.CommitApi._

class RepoPublisherSuite extends munit.FunSuite {
  import RepoPublisherSuite._

  private def publisher(hub: FakeRepo, files: Int, perCommit: Int = 1000) =
    new RepoPublisher(hub, perCommit, canStage = true)(_ => Some(RepoPublisher.Draft("Add rows", None, changes(files))))

  test("a commit that another overtakes is planned again on the new head") {
    val hub = new FakeRepo(Iterator(Overtaken))
    val bases = mutable.Buffer.empty[String]
    val draft = RepoPublisher.Draft("Add rows", None, changes(1))
    val page = new RepoPublisher(hub, 10, canStage = true)(base => { bases += base; Some(draft) }).publish("0")
    assertEquals((page, bases.toList), (Some("commit/2"), List("0", "1")))
  }

  test("a commit that landed unheard is not sent again") {
    val hub = new FakeRepo(Iterator(Lost(504, lands = true)))
    assertEquals(publisher(hub, 3).publish("0"), Some("commit/1"))
    assertEquals(hub.calls.toList, List("commit 3"))
  }

  test("two timeouts of a large commit halve it, and errors of other kinds do not") {
    val hub = new FakeRepo(Iterator(503, 503, 504, 504).map(Lost(_, lands = false)))
    publisher(hub, 200).publish("0")
    assertEquals(hub.calls.toList.drop(4), List("propose 100", "propose 100", "propose 1", "merge"))
  }

  test("a limit on files is final, and closes the pull request") {
    val hub = new FakeRepo(Iterator(Passes, Refused(400, "would contain 9 files, over the limit of 8 files")))
    intercept[DataException](publisher(hub, 9, perCommit = 5).publish("0"))
    assertEquals((hub.calls.toList, hub.head()), (List("propose 5", "propose 5", "close"), "0"))
  }

  test("a pull request is closed if planning again fails, whatever the exception") {
    val hub = new FakeRepo(Iterator(Overtaken))
    val draft = RepoPublisher.Draft("Add rows", None, changes(3))
    val staged = new RepoPublisher(hub, 2, canStage = true)({ base =>
      if (base == "0") Some(draft) else throw new IllegalStateException
    })
    intercept[IllegalStateException](staged.publish("0"))
    assertEquals(hub.calls.toList, List("propose 2", "propose 2", "close"))
  }

  test("a write whose last try has no clear answer says so") {
    val hub = new FakeRepo(Iterator.continually(Lost(502, lands = false)))
    assert(intercept[UnavailableException](publisher(hub, 1).publish("0")).getMessage.contains("HF_OUTCOME_UNKNOWN"))
  }

  test("whatever befalls its requests, a write lands whole and once, or not at all, and leaves nothing open") {
    val passing = Seq(Overtaken, Refused(409), Refused(413), Lost(504, lands = true), Lost(500, lands = false))
    for (seed <- 0 until 2000) {
      val random = new Random(seed)
      val fates = Seq.fill(4)(Passes) ++ passing ++ (if (seed % 2 == 0) Nil else Seq(Refused(403)))
      val hub = new FakeRepo(Iterator.continually(fates(random.nextInt(fates.size))))
      val files = 1 + random.nextInt(12)
      val outcome = Try(publisher(hub, files, perCommit = 5).publish("0"))

      val landed = hub.history.map(_._2.filter(_.isInstanceOf[Delete])).filter(_.nonEmpty).toList
      assertEquals(landed, if (outcome.isSuccess) List(changes(files)) else Nil, s"seed $seed: $outcome")
      assert(outcome.failed.toOption.forall(_.isInstanceOf[HuggingFaceException]), s"seed $seed: $outcome")
      assertEquals(hub.open.keySet.toSet, Set.empty[Int], s"seed $seed")
    }
  }
}

private object RepoPublisherSuite {

  /** What becomes of a request that changes something. */
  sealed trait Fate extends Product with Serializable
  case object Passes extends Fate
  case object Overtaken extends Fate
  final case class Refused(status: Int, reason: String = "") extends Fate
  final case class Lost(status: Int, lands: Boolean) extends Fate

  /** The publisher does not look into operations, so the simplest kind stands for a write's files. */
  def changes(count: Int): Seq[Operation] = Vector.tabulate(count)(number => Delete(number.toString))

  /** A branch whose commits are named by their place in its history. */
  final class FakeRepo(fates: Iterator[Fate]) extends CommitApi {
    val history = mutable.Buffer[(String, Seq[Operation])]("initial" -> Nil)
    val open = mutable.Map.empty[Int, (Proposed, Seq[Operation])]
    val calls = mutable.Buffer.empty[String]
    private val merged = mutable.Set.empty[Int]
    private var waits = 0

    override def repoId: String = "user/data"

    override def head(): String = (history.size - 1).toString

    override def findCommit(mark: String, since: String, head: String): Option[String] =
      (since.toInt + 1 to head.toInt).find(history(_)._1.contains(mark)).map(_.toString)

    override def commit(header: Header, operations: Seq[Operation]): String = change(s"commit ${operations.size}") {
      if (header.parent != head()) throw refusal(412)
      history += header.description -> operations
      head()
    }

    override def propose(pullRequest: Option[Int], header: Header, operations: Seq[Operation]): Proposed =
      change(s"propose ${operations.size}") {
        val proposed = Proposed(pullRequest.getOrElse(calls.size), s"proposed-${calls.size}", header.description)
        if (pullRequest.exists(open(_)._1.commit != header.parent)) throw refusal(412)
        open(proposed.number) = proposed -> (pullRequest.toList.flatMap(open(_)._2) ++ operations)
        proposed
      }

    override def findProposed(pullRequest: Option[Int], mark: String): Seq[Proposed] =
      open.values.map(_._1).filter(_.description.contains(mark)).toList

    override def merge(pullRequest: Int, comment: String): Unit = change("merge") {
      history += "squashed" -> open.remove(pullRequest).getOrElse(throw refusal(400))._2
      merged += pullRequest
    }

    override def isMerged(pullRequest: Int): Boolean = merged(pullRequest)

    override def close(pullRequest: Int): Unit = { calls += "close"; open -= pullRequest }

    override def waitAfter(failure: HuggingFaceException): Unit = { waits += 1; if (waits > 100) throw failure }

    private def change[A](call: String)(apply: => A): A = {
      calls += call
      (if (fates.hasNext) fates.next() else Passes) match {
        case Passes => apply
        case Overtaken => history += "another writer's" -> Nil; apply
        case Refused(status, reason) => throw refusal(status, reason)
        case Lost(status, lands) =>
          if (lands) apply
          throw HubErrors.outcomeUnknown(refusal(status))
      }
    }

    private def refusal(status: Int, reason: String = "") =
      HubErrors.refused("commit", HubAnswer(status, None, reason), hasToken = true)
  }
}
