package io.github.sparkhf.exchange

import java.nio.file.Files
import java.nio.file.Path
import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit

import scala.collection.concurrent.TrieMap
import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.FileUtil
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.util.SerializableConfiguration

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Json
import io.github.sparkhf.compat.Blocks
import io.github.sparkhf.compat.CommitMessages
import io.github.sparkhf.compat.PartitionJob
import io.github.sparkhf.compat.Sessions
import io.github.sparkhf.exchange.cache.FolderUploader
import io.github.sparkhf.write.task._

/**
 * The source of one `to_iterable_dataset`. A shard is a partition. When the client asks for one, a task writes it as
 * small files, which wait on the driver's disk until the client has read them. So a slow reader holds no core, and the
 * rows of a failed attempt are never seen.
 */
private[exchange] final class ShardServer(data: DataFrame, encoding: FileEncoding) extends ExportSession {
  import ShardServer._

  private val context = data.sparkSession.sparkContext
  private val orders = TrieMap.empty[String, Order]

  // One RDD for all readers and epochs, so that they agree on the shards, and a shuffle runs once.
  private lazy val rows = Sessions.withSettings(data)(Sessions.rows(data))

  def shards: Int = rows.getNumPartitions

  /** Starts computing a shard, which the client then knows by this ticket. */
  def order(ticket: String, shard: Int): Unit = orders.getOrElseUpdate(ticket, new Order(shard))

  /** Without `files` if the shard is not ready after a short wait. */
  def await(ticket: String): JsonNode = {
    val order = orders(ticket)
    Try(order.files.get(WaitMillis, TimeUnit.MILLISECONDS))
    if (!order.files.isDone) Json.obj()
    else {
      val files = Background.await(order.files).map { file =>
        Json.obj("name" -> file.stored.location, "size" -> file.stored.size, "rows" -> file.rows)
      }
      Json.obj("local" -> order.folder.toString, "files" -> files)
    }
  }

  def release(ticket: String): Unit = orders.remove(ticket).foreach(_.cancel())

  /** Files are small, so they are read whole. */
  override def read(name: String, offset: Long, length: Int): Array[Byte] = {
    val (ticket, rest) = name.span(_ != '/')
    val order = orders(ticket)
    // The name comes from the client, so it must be one of the shard's own.
    val file = order.files.get().flatMap(_.stored.location).find(_ == rest.tail).get
    Files.readAllBytes(order.folder.resolve(file))
  }

  override def close(): Unit = orders.keys.foreach(release)

  private final class Order(shard: Int) {
    val folder: Path = Files.createTempDirectory(Sessions.scratchFolder, "huggingface-")

    private val job = {
      val noSettings = new SerializableConfiguration(new Configuration(false))
      val uploader = if (context.isLocal) new FolderUploader(s"file:$folder", noSettings) else new BlockUploader
      val task = new WriteShard(HuggingFaceWriterFactory(encoding, uploader, FileLimits(FileBytes)), shard)
      Sessions.withSettings(data)(new PartitionJob(rows, shard, task))
    }

    // Blocks are fetched at once, since an idle executor may be taken away.
    val files: CompletableFuture[Vector[WrittenFile]] = collectors.submit {
      val written = HuggingFaceWriterFactory.files(Array(CommitMessages.wrap(job.result())))
      val blocks = if (context.isLocal) Nil else written.flatMap(_.stored.location)
      try for (name <- blocks) Files.write(folder.resolve(name), Blocks.get(name))
      finally blocks.foreach(Blocks.remove)
      written
    }

    def cancel(): Unit = {
      job.cancel()
      files.whenComplete((_, _) => FileUtil.fullyDelete(folder.toFile))
    }
  }
}

private[exchange] object ShardServer {
  private val FileBytes = 8L << 20
  private val WaitMillis = 1000L

  private val collectors = new Background("shards", 64)

  private final class WriteShard(writers: HuggingFaceWriterFactory, shard: Int)
      extends (Iterator[InternalRow] => String)
      with Serializable {

    override def apply(rows: Iterator[InternalRow]): String = {
      val writer = writers.createWriter(shard, 0)
      try {
        rows.foreach(writer.write)
        CommitMessages.unwrap(writer.commit())
      } finally writer.close()
    }
  }
}
