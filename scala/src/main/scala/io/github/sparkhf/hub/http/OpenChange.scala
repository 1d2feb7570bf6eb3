package io.github.sparkhf.hub.http

import java.util.concurrent.atomic.AtomicReference

import scala.annotation.tailrec
import scala.util.Failure
import scala.util.Try

import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.ConflictException
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.OutcomeUnknown

/**
 * A request that changes something and must not be made twice. It is left open while its outcome is looked for on other
 * connections. If its answer is lost, the looking goes on for as long as it may still land, so whoever catches
 * [[OutcomeUnknown]] may send it again.
 *
 * @param progress
 *   as for [[HubClient.send]]
 * @param look
 *   gives the outcome if the change has landed. It may throw a conflict to say that it no longer can
 */
private[hub] final class OpenChange[A](client: HubClient, tries: Tries, request: => Request, progress: => Long = 0L)(
    look: HubClient => Option[A]
) {
  import OpenChange._

  /**
   * @param isGuarded
   *   whether a second copy does no harm, as with a commit, which is refused unless its parent is the head
   */
  def send(isGuarded: Boolean)(read: Response => A): A =
    try sendWhileLooking(read)
    catch {
      // After a gateway's error or a broken connection, the Hub may still be at work. A 500 or 503 is its own answer,
      // so a guarded change need not be waited for.
      case lost: OutcomeUnknown if !(isGuarded && lost.status.exists(Set(500, 503))) => awaitLanding(lost)
    }

  /** For a guarded change that needs no new plan: sends it again whenever it can no longer land. */
  @tailrec def sendUntilDone(read: Response => A): A =
    Try(send(isGuarded = true)(read)) match {
      case Failure(lost: OutcomeUnknown) =>
        val pause = tries.pauseAfterFailure(Setback.usualTries(client.access)).getOrElse(throw lost)
        WaitLog(request.action, tries.waitedSeconds, HubErrors.inBrief(lost))
        client.pause(pause)
        sendUntilDone(read)
      case outcome => outcome.get
    }

  private def sendWhileLooking(read: Response => A): A = {
    val (sender, looker) = (new HubClient(client.access), new HubClient(client.access))
    val found = new AtomicReference[Option[A]](None)
    lookers.submit {
      var waitedMillis = 0L
      while (found.get.isEmpty) {
        val interval = math.min(math.max(waitedMillis / 2, LookMillis), RarestLookMillis)
        looker.traffic.pause(TimeScale.timeout(interval))
        waitedMillis += interval
        WaitLog(request.action, waitedMillis / 1000, "it has not landed yet")
        found.set(Try(look(looker)).getOrElse(None))
      }
      sender.traffic.cancel()
    }
    val start = System.nanoTime()
    try sender.send(request.asChange.copy(idempotent = false), progress)(read)
    catch {
      case _: RuntimeException if found.get.nonEmpty => found.get.get
      case failure: HuggingFaceException =>
        // Waiting for a quota must not use up the time for other failures.
        tries.spend(math.min(TimeScale.timeoutSince(start), Request.ChangeSeconds * 1000L))
        throw failure
    } finally looker.traffic.cancel()
  }

  private def awaitLanding(lost: OutcomeUnknown): A = {
    var waitedMillis = 0L
    var found = lookAfter(lost)
    while (found.isEmpty && waitedMillis < LandingMillis && tries.millisLeft > 0) {
      val pause = math.min(math.max(waitedMillis, FirstLookMillis), LookMillis)
      WaitLog(request.action, waitedMillis / 1000, "its answer was lost, and it may still land")
      client.pause(pause)
      tries.spend(pause)
      waitedMillis += pause
      found = lookAfter(lost)
    }
    found.getOrElse(throw lost)
  }

  private def lookAfter(lost: OutcomeUnknown): Option[A] =
    try look(client)
    catch {
      case cannotLand: ConflictException => throw cannotLand
      // The look has used up its own retries. With no time left, the change is not sent again blindly.
      case _: HuggingFaceException =>
        tries.spend(tries.millisLeft)
        throw lost
    }
}

private object OpenChange {

  /** The Hub gives a commit this long, and finishes it even if the client has gone. */
  private val LandingMillis = 60000L
  private val FirstLookMillis = 1000L
  private val LookMillis = 10000L
  private val RarestLookMillis = 60000L

  private val lookers = new Background("look", 64)
}
