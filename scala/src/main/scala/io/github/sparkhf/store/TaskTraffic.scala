package io.github.sparkhf.store

import java.util.concurrent.Future
import java.util.concurrent.TimeUnit

import scala.util.Try

import org.apache.spark.TaskContext

import io.github.sparkhf.hub.http.Traffic

/** Ties requests to the Spark task that makes them, which `hub` knows nothing of. */
object TaskTraffic {

  /** Ends the requests if this thread's task is killed. The caller must cancel the traffic when it is done. */
  def cancelWhenKilled(traffic: Traffic): Unit =
    for (task <- Option(TaskContext.get())) traffic.cancelWhen(() => task.isInterrupted())

  /** Waits for a download that the task does not own. Gives nothing if it fails, or if the task is killed first. */
  def resultIfAny[A](download: Future[A]): Option[A] = {
    def isKilled = Option(TaskContext.get()).exists(_.isInterrupted())
    while (!download.isDone && !isKilled) Try(download.get(250, TimeUnit.MILLISECONDS))
    if (download.isDone) Try(download.get()).toOption else None
  }
}
