package io.github.sparkhf.compat

import java.util.UUID

import org.apache.spark.SparkEnv
import org.apache.spark.storage.BlockId
import org.apache.spark.storage.StorageLevel

import io.github.sparkhf.errors.ExportErrors

/** Bytes in Spark's block manager: an executor stores them on its disk, and the driver can fetch them. */
object Blocks {

  /** Spark can send only names of its own kinds. This one, of the old streaming API, is not tracked as a cache. */
  def newName(): String = {
    val random = UUID.randomUUID()
    s"input-${random.getMostSignificantBits >>> 33}-${random.getLeastSignificantBits & Long.MaxValue}"
  }

  def put(name: String, bytes: Array[Byte]): Unit =
    SparkEnv.get.blockManager.putSingle(BlockId(name), bytes, StorageLevel.DISK_ONLY, true)

  def get(name: String): Array[Byte] =
    SparkEnv.get.blockManager.getSingle[Array[Byte]](BlockId(name)).getOrElse(throw ExportErrors.executorLost())

  def remove(name: String): Unit = SparkEnv.get.blockManager.master.removeBlock(BlockId(name))
}
