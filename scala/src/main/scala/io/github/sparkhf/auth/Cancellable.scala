package io.github.sparkhf.auth

import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit

import org.apache.spark.sql.SparkSession
import py4j.Py4JException

import io.github.sparkhf.common.Background
import io.github.sparkhf.compat.Callers
import io.github.sparkhf.compat.PythonCaller
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.hub.http.WaitLog

/**
 * Lets a user of classic PySpark see and end the driver's own waits for the Hub. Spark cancels only jobs, and Py4J
 * interrupts no thread. Streams, Spark Connect and Scala programs need none of this, since they interrupt the thread.
 */
object Cancellable {
  private val PollMillis = 250L
  private val JobLabels = Seq("spark.jobGroup.id", "spark.job.tags")
  private val watchers = new Background("caller", 256)

  /** Runs work that changes no dataset. */
  def apply[A](work: => A): A = orElse(HubErrors.cancelled())(work)

  /** Runs the work in this thread. If the user cancels it or has gone, interrupts it and throws the error. */
  def orElse[A](error: => Exception)(work: => A): A = Callers.python.filter(_.hasPackage) match {
    case None => work
    case Some(python) =>
      val watch = new Watch(python)
      watchers.submit(watch.run())
      try work
      catch { case _: Exception if watch.hasInterrupted => throw error }
      finally watch.end()
  }

  /** Talks to the Python thread, which is idle while it waits for the thread that made this. */
  private final class Watch(python: PythonCaller) {
    private val worker = Thread.currentThread()
    private val start = System.nanoTime()
    private val ended = new CountDownLatch(1)
    private val labels = JobLabels.map { name =>
      SparkSession.getActiveSession.flatMap(session => Option(session.sparkContext.getLocalProperty(name))).mkString
    }

    @volatile var hasInterrupted = false

    def run(): Unit = while (!hasInterrupted && !ended.await(PollMillis, TimeUnit.MILLISECONDS)) check()

    /** Afterwards the connection to Python is the worker's alone, and no interrupt is left over. */
    def end(): Unit = synchronized {
      ended.countDown()
      if (hasInterrupted) Thread.interrupted()
    }

    private def check(): Unit = synchronized {
      if (ended.getCount > 0 && !isStillWanted()) {
        hasInterrupted = true
        worker.interrupt()
      }
    }

    /** After Ctrl-C, Python closes the connection. */
    private def isStillWanted(): Boolean =
      try {
        WaitLog.takeWarning(start).foreach(python.call("show", _))
        val seconds = (System.nanoTime() - start) / 1e9
        python.call("was_cancelled", seconds.toString +: labels: _*) != "true"
      } catch { case _: Py4JException => false }
  }
}
