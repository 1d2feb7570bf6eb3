package io.github.sparkhf.store.cache

import org.apache.spark.SparkConf
import org.apache.spark.SparkEnv

import io.github.sparkhf.compat.Cluster
import io.github.sparkhf.errors.CacheErrors

/** The download cache of this JVM, which lives as long as its Spark application. */
object LocalCache {
  private val SizeSetting = "spark.huggingface.cache.maxSize"

  private var application: SparkEnv = _
  private var cache: Option[DownloadCache] = None

  /** None outside Spark, and where the size is set to zero. */
  def current: Option[DownloadCache] = synchronized {
    val running = SparkEnv.get
    if (running ne application) {
      cache = Option(running).flatMap(env => open(env.conf))
      application = running
    }
    cache
  }

  def clear(): Unit = current.foreach(_.clear())

  private def open(conf: SparkConf): Option[DownloadCache] = {
    val size = maxBytes(conf)
    if (size == 0) None
    else {
      val isEncrypted = conf.getBoolean("spark.io.encryption.enabled", false)
      val keyBits = if (isEncrypted) Some(conf.getInt("spark.io.encryption.keySizeBits", 128)) else None
      val folder = new CacheFolder(Cluster.localPath("huggingface-cache"), keyBits)
      val opened = new DownloadCache(folder, size, Runtime.getRuntime.maxMemory)
      Cluster.beforeDriverStops(() => opened.close())
      Some(opened)
    }
  }

  private[cache] def maxBytes(conf: SparkConf): Long = {
    // Such folders count toward a pod's memory, and a pod over its limit is killed.
    val isInMemory = conf.getBoolean("spark.kubernetes.local.dirs.tmpfs", false)
    try conf.getSizeAsBytes(SizeSetting, if (isInMemory) "0" else "10g")
    catch { case _: IllegalArgumentException => throw CacheErrors.badSize(SizeSetting, conf.get(SizeSetting)) }
  }
}
