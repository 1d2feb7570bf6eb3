package io.github.sparkhf.formats.media

import java.io.ByteArrayInputStream
import java.util.Arrays

import com.fasterxml.jackson.databind.node.NullNode
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.Json
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.Selection
import io.github.sparkhf.errors.MediaErrors
import io.github.sparkhf.formats.api.Format
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.formats.api.FormatReader
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.prefetch.Streams
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features

/** The metadata files of a media folder as a dataset of their own, for the CSV, JSON or Parquet format to read. */
private final class MetadataFiles(context: FormatContext, items: Seq[Item], formats: String => Format)
    extends Snapshot {
  val files: Seq[DataFile] = items.map { item =>
    item.blob.member match {
      case Some(member) => DataFile(item.path, member.size, s"${item.blob.file.version}-${member.crc}")
      case None => item.blob.file
    }
  }

  override val name: String = context.snapshot.name

  override val commit: Option[String] = context.snapshot.commit

  override val source: FileSource =
    new WithMembers(
      context.snapshot.source,
      items.filter(_.blob.member.nonEmpty).map(item => item.path -> item.blob).toMap
    )

  override def list(folder: String): Seq[DataFile] =
    files.filter(file => folder.isEmpty || file.path.startsWith(folder + "/"))

  override def find(paths: Seq[String]): Seq[DataFile] = {
    val wanted = paths.toSet
    files.filter(file => wanted(file.path))
  }

  override def readAll(file: DataFile): Array[Byte] = source.read(file, 0, Streams.length(file.size), new Traffic)

  def open(userSchema: Option[StructType], features: Option[Features]): FormatReader = {
    val kinds = items.map(_.name.split('.').last).distinct
    if (kinds.size > 1)
      throw MediaErrors.mixedMetadataFiles(name, kinds)
    val patterns = Json.array(files.map(file => Glob.escape(file.path)))
    val config = new DatasetLayout(this, Card()).resolve(Selection(dataFiles = Some(patterns)))
    val split = config.split(config.splitNames.head)
    // As in `datasets`, objects that differ in their keys are one struct here, and never JSON text.
    val options = context.options.withDefaults(split.format.defaults + ("on_mixed_types" -> NullNode.getInstance))
    formats(split.format.name)
      .open(FormatContext(this, config, Seq(split), options, userSchema, features, context.isInherited))
  }
}

/** Also serves members of archives, which are unpacked whole since they cannot be read from the middle. */
private final class WithMembers(files: FileSource, members: Map[String, Blob]) extends FileSource {
  override def id: String = files.id

  override def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] =
    members.get(file.path) match {
      case None => files.read(file, offset, length, traffic)
      case Some(blob) =>
        val content = WithMembers.unpacked.get((id, file.path)) {
          val stored = files.read(blob.file, blob.range.start, Streams.length(blob.range.length), traffic)
          blob.read(new ByteArrayInputStream(stored))
        }
        Arrays.copyOfRange(content, offset.toInt, offset.toInt + length)
    }
}

private object WithMembers {
  private val unpacked = new Cache[(String, String), Array[Byte]](Streams.MaxBytes / 4, _.length.toLong)
}
