package io.github.sparkhf.filesystem

import java.util.WeakHashMap

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.common.Collections
import io.github.sparkhf.compat.CallStack

private final case class Load(view: String, session: Option[SparkSession], hasCheckedPaths: Boolean)

/** The load that each thread of the driver is in. Spark makes a new configuration for each of a load's steps. */
private object Loads {
  private val byThread = new WeakHashMap[Thread, Load]

  def ofThisThread: Option[Load] = synchronized(Option(byThread.get(Thread.currentThread)))

  def enter(load: Load): Unit = synchronized(byThread.put(Thread.currentThread, load))

  def leave(): Unit = synchronized(byThread.remove(Thread.currentThread))

  /**
   * The views of the loads that wait for tasks to read their schema. Those tasks know neither a view nor their stage.
   *
   * @param isCandidate
   *   is asked first, since a look at another thread's stack pauses the JVM
   */
  def viewsAwaitingFooters(isCandidate: String => Boolean): Seq[String] = {
    val loads = synchronized(Collections.fromJava(byThread.keySet).map(thread => (thread, byThread.get(thread))))
    loads.collect { case (thread, load) if isCandidate(load.view) && new CallStack(thread).awaitsFooters => load.view }
  }
}
