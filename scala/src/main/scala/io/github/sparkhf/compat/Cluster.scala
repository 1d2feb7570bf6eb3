package io.github.sparkhf.compat

import java.io.File

import org.apache.spark.SparkEnv
import org.apache.spark.scheduler.SparkListener
import org.apache.spark.scheduler.SparkListenerApplicationEnd
import org.apache.spark.sql.SparkSession
import org.apache.spark.storage.BlockManagerId

/** The JVMs of the running application. */
object Cluster {

  /** A path in this JVM's local directories, two levels below a folder that is removed when the application ends. */
  def localPath(name: String): File = SparkEnv.get.blockManager.diskBlockManager.getFile(name)

  /** Runs before the driver's local directories are removed. On an executor it does nothing. */
  def beforeDriverStops(action: () => Unit): Unit =
    for (session <- SparkSession.getActiveSession.orElse(SparkSession.getDefaultSession))
      session.sparkContext.addSparkListener(new SparkListener {
        override def onApplicationEnd(end: SparkListenerApplicationEnd): Unit = action()
      })

  /** As a partition names the executor that it prefers. */
  def thisExecutor: String = location(SparkEnv.get.blockManager.blockManagerId)

  /** Asked on the driver. */
  def liveExecutors: Set[String] = {
    val blocks = SparkEnv.get.blockManager
    blocks.master.getPeers(blocks.blockManagerId).map(location).toSet
  }

  private def location(id: BlockManagerId): String = s"executor_${id.host}_${id.executorId}"
}
