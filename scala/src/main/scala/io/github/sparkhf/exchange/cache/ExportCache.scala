package io.github.sparkhf.exchange.cache

import java.nio.charset.StandardCharsets.UTF_8
import java.util.UUID

import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.write.task.WrittenFile

/** A whole export: its folder, and its files in the order of their rows. */
private[exchange] final case class CachedExport(folder: String, files: Vector[DataFile], source: FileSource)

/**
 * Exports, stored as `spark-huggingface/v1/<key>/<run>/`. Each run has a folder of its own, which never changes once
 * its manifest is there. The manifest comes last, and lists the Arrow files in order with their sizes.
 */
private[exchange] final class ExportCache(val store: CacheStore) {
  import ExportCache._

  /** The latest run that is whole. */
  def find(key: String): Option[CachedExport] = latest(store.list(s"$Root/$key"), mustBeReusable = true)

  /** Without a key, a folder that `find` never looks in. Names sort by age. */
  def newFolder(key: Option[String]): String =
    s"$Root/${key.getOrElse(Unkeyed)}/${System.currentTimeMillis()}-${UUID.randomUUID()}"

  /** A run that is not reusable is whole, but its rows may not be those that its key stands for. */
  def publish(folder: String, written: Seq[WrittenFile], isReusable: Boolean): Option[CachedExport] = {
    val files = written.map(_.stored).map(file => file.location.getOrElse(s"${file.xetHash.get}.arrow") -> file)
    val listed = files.map { case (name, file) => Json.obj("name" -> name, "size" -> file.size) }
    val manifest = Json.obj("reusable" -> isReusable, "files" -> listed)
    store.publish(folder, files.toMap, manifest.toString.getBytes(UTF_8))
    // By their paths, since a bucket's listing may lag.
    val paths = (files.map(_._1).distinct :+ Manifest).map(name => s"$folder/$name")
    latest(store.snapshot().find(paths), mustBeReusable = false)
  }

  private def latest(found: Seq[DataFile], mustBeReusable: Boolean): Option[CachedExport] = {
    val present = found.map(file => file.path -> file).toMap
    val snapshot = store.snapshot()

    def wholeRun(manifestFile: DataFile): Option[CachedExport] = {
      val folder = manifestFile.path.stripSuffix(s"/$Manifest")
      def stored(listed: JsonNode): Option[DataFile] =
        present.get(s"$folder/${listed.path("name").asText}").filter(_.size == listed.path("size").asLong)
      val content = snapshot.readAll(manifestFile)
      for {
        manifest <- Try(Json.mapper.readTree(content)).toOption if manifest.has("files")
        if manifest.path("reusable").asBoolean || !mustBeReusable
        files = manifest.get("files").items.map(stored)
        if files.forall(_.isDefined)
      } yield CachedExport(folder, files.flatten, snapshot.source)
    }

    val newestFirst = present.values.filter(_.name == Manifest).toSeq.sortBy(_.path).reverseIterator
    newestFirst.map(wholeRun).collectFirst { case Some(run) => run }
  }
}

private[exchange] object ExportCache {
  val Manifest: String = "manifest.json"

  private val Root = "spark-huggingface/v1"
  private val Unkeyed = "once"
}
