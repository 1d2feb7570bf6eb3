package io.github.sparkhf.exchange.cache

import java.io.IOException
import java.nio.file.Files

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.SparkSession
import org.apache.spark.util.SerializableConfiguration

import io.github.sparkhf.common.Hadoop
import io.github.sparkhf.errors.ExportErrors
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.UsageException
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.BucketWriteApi
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.hub.xet.XetUploader
import io.github.sparkhf.options.Options
import io.github.sparkhf.store._

/** The place that `cache_dir` names. Paths are relative to it. Lives on the driver. */
private[exchange] sealed trait CacheStore {
  def name: String

  /** A fresh view of its files. */
  def snapshot(): Snapshot

  /** The files under a folder, if there are any. */
  def list(folder: String): Seq[DataFile] = snapshot().list(folder)

  /** Where a process on the driver's machine finds the folder, if it is on a disk. */
  def localPath(folder: String): Option[String]

  /** Makes a new folder, and makes sure that executors can write to it. */
  def open(folder: String): Uploader

  /** Leaves just these files in the folder, and then adds the manifest. */
  def publish(folder: String, files: Map[String, StoredObject], manifest: Array[Byte]): Unit

  /** Removes a folder that was never published. */
  def discard(folder: String): Unit
}

private[exchange] object CacheStore {
  def apply(spark: SparkSession, cacheDir: String): CacheStore =
    if (!cacheDir.startsWith("hf:")) new FolderStore(spark, cacheDir)
    else {
      // Whoever reads an export keeps it on local disk anyway.
      val access = Options(Map.empty).access.copy(usesCache = false)
      Location.parse(cacheDir, access.endpoint) match {
        case Location.Bucket(id, root) => new BucketStore(new BucketApi(new HubClient(access), id), root)
        case _ => throw ExportErrors.repoAsCache()
      }
    }
}

private[exchange] final class FolderStore(spark: SparkSession, cacheDir: String) extends CacheStore {
  private val conf = Hadoop.conf(spark)
  private val fileSystem = new Path(cacheDir).getFileSystem(conf)
  private val root = fileSystem.makeQualified(new Path(cacheDir))

  override def name: String = root.toString

  override def snapshot(): Snapshot = new FolderSnapshot(root, conf)

  override def localPath(folder: String): Option[String] = {
    val path = new Path(root, folder)
    if (FolderUploader.isLocal(path)) Some(FolderUploader.local(path).toString) else None
  }

  override def open(folder: String): Uploader = {
    val path = new Path(root, folder)
    if (FolderUploader.isLocal(path)) Files.createDirectories(FolderUploader.local(path)) else fileSystem.mkdirs(path)
    if (!spark.sparkContext.isLocal) probe(folder)
    uploader(folder)
  }

  override def publish(folder: String, files: Map[String, StoredObject], manifest: Array[Byte]): Unit = {
    val found = fileSystem.listStatus(new Path(root, folder))
    val sizes = found.map(file => file.getPath.getName -> file.getLen).toMap
    if (files.exists { case (name, file) => !sizes.get(name).contains(file.size) })
      throw ExportErrors.cacheNotShared(name)
    for (file <- found if !files.contains(file.getPath.getName)) fileSystem.delete(file.getPath, false)
    val out = uploader(folder).create(ExportCache.Manifest)
    try out.write(manifest)
    finally out.close()
  }

  override def discard(folder: String): Unit = fileSystem.delete(new Path(root, folder), true)

  private def uploader(folder: String) =
    new FolderUploader(new Path(root, folder).toString, new SerializableConfiguration(conf))

  /** Has each free core leave a file, and looks for them. */
  private def probe(folder: String): Unit = {
    val tasks = math.min(spark.sparkContext.defaultParallelism, FolderStore.MaxProbes)
    val files = uploader(folder)
    val left = spark.sparkContext.parallelize(0 until tasks, tasks).map { task =>
      try {
        files.create(s"probe-$task").close()
        true
      } catch { case _: IOException | _: UsageException => false }
    }
    if (left.collect().contains(false) || list(folder).size != tasks) throw ExportErrors.cacheNotShared(name)
  }
}

private[exchange] object FolderStore {
  private val MaxProbes = 256
}

/** Content has no path until it is published, so there is nothing to discard. */
private[exchange] final class BucketStore(bucket: BucketApi, root: String) extends CacheStore {
  private val api = new BucketWriteApi(bucket)

  private lazy val uploader: Uploader = {
    def connect() = XetUploader.open(bucket.client, api.xetTokenPath, name, withSha256 = false)
    try connect()
    catch {
      case error: HubError if bucket.isMissing(error) =>
        api.create(isPrivate = true)
        connect()
    }
  }

  override def name: String = snapshot().name

  override def snapshot(): Snapshot = new BucketSnapshot(bucket, root)

  override def list(folder: String): Seq[DataFile] =
    try super.list(folder)
    catch { case error: HubError if bucket.isMissing(error) => Nil }

  override def localPath(folder: String): Option[String] = None

  override def open(folder: String): Uploader = uploader

  override def publish(folder: String, files: Map[String, StoredObject], manifest: Array[Byte]): Unit = {
    def located(name: String) = s"$root/$folder/$name".stripPrefix("/")
    api.add(files.toSeq.map { case (name, file) => located(name) -> file })
    api.add(Seq(located(ExportCache.Manifest) -> uploader.store(manifest, bucket.client.traffic)))
  }

  override def discard(folder: String): Unit = ()
}
