package io.github.sparkhf.store

import org.apache.spark.TaskContext

import io.github.sparkhf.hub.http.Traffic

/** Ties requests to the Spark task that makes them, which `hub` knows nothing of. */
object TaskTraffic {

  /** Ends the requests if this thread's task is killed. The caller must cancel the traffic when it is done. */
  def cancelWhenKilled(traffic: Traffic): Unit =
    for (task <- Option(TaskContext.get())) traffic.cancelWhen(() => task.isInterrupted())
}
