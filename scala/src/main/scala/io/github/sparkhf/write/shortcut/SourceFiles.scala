package io.github.sparkhf.write.shortcut

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.errors.BadData
import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Segment
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.Encoded
import io.github.sparkhf.write.task.WrittenFile

/** A file that a write takes over as it is. */
private[shortcut] final case class KeptFile(file: DataFile, rows: Long, memoryBytes: Long, needsCard: Boolean) {
  def storedAs(content: StoredObject): WrittenFile =
    WrittenFile(content, rows, Encoded(memoryBytes, needsCard = needsCard), partition = "")
}

private[shortcut] object KeptFile {
  def of(file: DataFile, footer: Footer, needsCard: Boolean): KeptFile =
    KeptFile(file, footer.rows, footer.uncompressedBytes, needsCard)
}

/** Looks into the footers of one loaded config. A `Left` says why its files cannot be reused. */
private final class SourceFiles(dataset: LoadedDataset, columns: KeptColumns) {
  import SourceFiles._

  private val snapshot = dataset.snapshot

  private val firstFile = dataset.segments.head.files.head

  /** The load has usually left this footer in the JVM's cache. */
  lazy val first: Either[String, Footer] = checkedFooter(firstFile, FirstTailBytes)

  /**
   * For an edit, whose tasks see every footer anyway. A file that is unlike these stays as readable as it was, or is
   * brought into line when it is rewritten.
   */
  def checkSome(files: Seq[DataFile]): Either[String, Seq[KeptFile]] =
    inspect(if (maySample(files)) sampleOf(files) else files)

  /** For a copy, which must count the rows. */
  def counted(segment: Segment): Either[String, Seq[KeptFile]] = {
    val stated = if (maySample(segment.files)) statedSize(segment) else None
    stated match {
      case Some((rows, memoryBytes)) => checkSome(segment.files).map(_ => sharedOut(segment.files, rows, memoryBytes))
      case None => inspect(segment.files)
    }
  }

  /** A feature that the source does not have, such as the target's labels, must be shown to fit every file. */
  private def maySample(files: Seq[DataFile]): Boolean = files.size > ManyFiles && columns.keepsFeatures

  private def inspect(files: Seq[DataFile]): Either[String, Seq[KeptFile]] = first.flatMap { sample =>
    val tailBytes = sample.length + sample.length / 64L + SpareTailBytes
    val results = Background.driver.map(files) { file =>
      val checked = if (file == firstFile) Right(sample) else checkedFooter(file, tailBytes)
      checked.map(footer => KeptFile.of(file, footer, columns.needsCard(footer)))
    }
    results.collectFirst { case Left(obstacle) => obstacle } match {
      case Some(obstacle) => Left(obstacle)
      case None => Right(results.collect { case Right(file) => file })
    }
  }

  private def checkedFooter(file: DataFile, tailBytes: Long): Either[String, Footer] = {
    val readable = BadData.orNone {
      DecodeErrors.reported(file.path, snapshot.name, dataset.format) {
        Footer.read(snapshot.source, file, tailBytes, new Traffic)
      }
    }
    readable match {
      case Some(footer) => columns.obstacleIn(footer).map(obstacle => s"'${file.path}' $obstacle").toLeft(footer)
      case None => Left(s"'${file.path}' cannot be read")
    }
  }

  /**
   * The rows of the split and their size in memory, if the card was written for just the files that its config has.
   * Its features then say what every file means, in the copy as in the source.
   */
  private def statedSize(segment: Segment): Option[(Long, Long)] = {
    val source = dataset.request.get.source
    val layout = source.layout
    val config = layout.resolve(source.selection)
    def fileBytes = config.splitNames.flatMap(config.files).filterNot(FileNames.isPlaceholder).map(_.size).sum
    for {
      rows <- dataset.statedRows.get(segment.slice.split) if rows >= segment.files.size && config.features.nonEmpty
      info <- layout.card.infos.get(config.name) if info.path("download_size").asLong(-1) == fileBytes
      split <- info.path("splits").items.find(_.path("name").asText == segment.slice.split)
    } yield (rows, split.path("num_bytes").asLong)
  }
}

private object SourceFiles {

  /** A footer takes two requests, so beyond this number only a sample is read where that will do. */
  private val ManyFiles = 100
  private val SampledFiles = 10

  private val FirstTailBytes = 64L << 10
  private val SpareTailBytes = 1L << 10

  /** A few, spread evenly from the first to the last. */
  def sampleOf[A](files: Seq[A]): Seq[A] =
    (0 until SampledFiles).map(index => files(index * (files.size - 1) / (SampledFiles - 1))).distinct

  /** Only the totals are published, so each file is given an equal part. */
  private def sharedOut(files: Seq[DataFile], rows: Long, memoryBytes: Long): Seq[KeptFile] = {
    val filled = files.filterNot(FileNames.isPlaceholder)
    def part(total: Long, index: Int) = total / filled.size + (if (index < total % filled.size) 1 else 0)
    filled.zipWithIndex.map { case (file, index) =>
      KeptFile(file, part(rows, index), part(memoryBytes, index), needsCard = true)
    }
  }
}
