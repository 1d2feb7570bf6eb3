package io.github.sparkhf.write.route

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.write.DataWriter
import org.apache.spark.sql.connector.write.DataWriterFactory
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.compat.CommitMessages
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.write.task._

/** How the files of each route are made. Travels to executors. */
private final case class RouteLayouts(
    usualEncoding: DatasetEncoding,
    encodingByConfig: Map[String, DatasetEncoding],
    askedPartitions: Seq[String],
    partitionsByRoute: Map[Route, Seq[String]]
) {
  def encodingOf(route: Route): DatasetEncoding = encodingByConfig.getOrElse(route.config, usualEncoding)

  def partitionsOf(route: Route): Seq[String] = partitionsByRoute.getOrElse(route, askedPartitions)
}

/** Writes rows as [[RoutedRows.sortable]] gives them, sorted by route. Travels to executors. */
private final class RoutingWriterFactory(router: Router, layouts: RouteLayouts, uploader: Uploader, limits: FileLimits)
    extends DataWriterFactory {

  override def createWriter(partitionId: Int, taskId: Long): DataWriter[InternalRow] = new RoutingWriter

  /** The files that the tasks reported for each route, in the order of their rows. */
  def files(messages: Array[WriterCommitMessage]): Map[Route, Seq[WrittenFile]] = {
    val runs = messages.toVector.filter(_ != null).flatMap(message => Json.parse(CommitMessages.unwrap(message)).items)
    runs.groupBy(run => router.routeOf(run.path("key").asText)).map { case (route, own) =>
      route -> own.sortBy(_.path("position").asLong).flatMap(_.path("files").items).map(WrittenFile.fromJson)
    }
  }

  private def jobFor(route: Route): HuggingFaceWriterFactory = {
    val encoding = layouts.encodingOf(route)
    val folders = PartitionFolders(encoding.schema, layouts.partitionsOf(route), encoding.features)
    HuggingFaceWriterFactory(encoding, uploader, limits, folders)
  }

  private final class RoutingWriter extends DataWriter[InternalRow] {
    private val keyOrdinal = layouts.usualEncoding.schema.size
    private val writer = new HuggingFaceDataWriter(HuggingFaceWriterFactory(layouts.usualEncoding, uploader, limits))
    private var runs = Vector.empty[RoutingWriterFactory.Run]
    private var key: UTF8String = _

    override def write(row: InternalRow): Unit = {
      if (row.getUTF8String(keyOrdinal) != key) {
        key = row.getUTF8String(keyOrdinal).copy()
        val firstFile = writer.continueWith(jobFor(router.routeOf(key.toString)))
        runs :+= RoutingWriterFactory.Run(key.toString, row.getLong(row.numFields - 1), firstFile)
      }
      writer.write(row)
    }

    override def commit(): WriterCommitMessage = {
      val files = writer.finish()
      val ends = runs.drop(1).map(_.firstFile) :+ files.size
      val reports = runs.zip(ends).map { case (run, end) =>
        Json.obj("key" -> run.key, "position" -> run.position, "files" -> files.slice(run.firstFile, end).map(_.toJson))
      }
      CommitMessages.wrap(Json.array(reports).toString)
    }

    override def currentMetricsValues(): Array[CustomTaskMetric] = writer.currentMetricsValues()

    override def abort(): Unit = writer.abort()

    override def close(): Unit = writer.close()
  }
}

private object RoutingWriterFactory {

  /** A task's rows for one route, with the position of the first in the query, and the index of their first file. */
  private final case class Run(key: String, position: Long, firstFile: Int)
}
