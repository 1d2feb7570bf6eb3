package io.github.sparkhf.auth

import java.util.concurrent.ConcurrentLinkedQueue

import org.apache.spark.sql.SparkSession
import org.slf4j.LoggerFactory

import io.github.sparkhf.compat.Callers
import io.github.sparkhf.compat.SessionValue

/** Lines for the user to read. A notebook shows what Python logs, but seldom what the JVM does. */
object Notices {
  private val log = LoggerFactory.getLogger("io.github.sparkhf.HuggingFace")
  private val waiting = new SessionValue[ConcurrentLinkedQueue[String]]("notices")

  /** Call this on the driver, in the thread that runs the user's call. */
  def tell(line: String): Unit = Callers.python.filter(_.hasPackage) match {
    case Some(python) => python.call("show", line)
    case None =>
      log.warn(line)
      for (session <- SparkSession.getActiveSession if Callers.isSparkConnect)
        queueOf(session).add(line)
  }

  private[auth] def takeWaiting(session: SparkSession): Seq[String] = {
    val queue = queueOf(session)
    Iterator.continually(queue.poll()).takeWhile(_ != null).toVector
  }

  private def queueOf(session: SparkSession) = waiting.getOrSet(session)(new ConcurrentLinkedQueue[String])
}
