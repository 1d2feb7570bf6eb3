package io.github.sparkhf.read.scan

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.columns.Schemas
import io.github.sparkhf.store.DataFile

/**
 * What a query reads of one member of a [[DatasetUnion]]. Lives on the driver.
 *
 * @param onFiles
 *   the query's filters and the keys of its joins, which only prune
 * @param onRows
 *   those of them that are worth testing within a file
 */
private final class MemberScan(
    spark: SparkSession,
    dataset: LoadedDataset,
    readSchema: StructType,
    onFiles: Condition,
    onRows: Condition,
    limit: Option[Int],
    late: LateFilter
) {
  import MemberScan._

  private val allTests = onFiles.and(dataset.filter)
  private val fileTerms = new FileTerms(late.terms, readSchema, dataset.metadataName)

  /** Without the files that cannot hold rows which pass. A slice needs all, to count their rows. */
  private val needed: LoadedDataset =
    if (dataset.isSliced) dataset
    else {
      val segments = dataset.segments.map(s => s.copy(files = s.files.filter(mayMatch(s.slice.split, _))))
      dataset.copy(dataset.reader.narrowedTo(segments.flatMap(_.files)), segments = segments)
    }

  /** Whether any file may hold rows that pass. Costs no request. */
  def hasFiles: Boolean = needed.segments.exists(segment => segment.files.exists(mayMatch(segment.slice.split, _)))

  lazy val readers: HuggingFaceReaderFactory =
    HuggingFaceReaderFactory(needed, Schemas.withMetadataOf(readSchema, dataset.schema), onRows, limit, late)

  lazy val partitioner: Partitioner = Partitioner(spark, needed.reader, needed.reader.share(readers.request.columns))

  lazy val work: Double = partitioner.workOf(needed.segments.flatMap(_.files))

  /** @param otherWork that of the other members, which shares the cores */
  def pieces(otherWork: Double): Vector[PartRows] = needed.segments.toVector.flatMap { segment =>
    val split = segment.slice.split
    if (segment.slice.isWhole) partitioner.cut(segment.files.map(split -> _), readers.countsRows, otherWork)
    else Slices.pieces(spark, dataset, segment, readers.countsRows).filter(piece => mayMatch(split, piece.part.file))
  }

  /** An estimate, before any filter on rows. */
  lazy val rows: Option[Long] = {
    val each = needed.segments.map(segment => rowsIn(segment).map(segment.slice.estimatedRows))
    if (each.contains(None)) None else Some(each.flatten.sum)
  }

  /** An estimate of the rows' size in memory. Spark broadcasts what seems small, so too high is safer than too low. */
  lazy val bytes: Double = needed.segments.map { segment =>
    val stored = segment.files.map(needed.reader.weight).sum
    val known = rowsIn(segment)
    val count = known.getOrElse(stored / GuessedRowBytes + segment.files.size)
    val whole = stored * needed.reader.expansion(readers.request.columns) + count * extraRowBytes(segment).toDouble
    known match {
      case Some(all) if all > 0 => whole * segment.slice.estimatedRows(all) / all
      case _ => whole
    }
  }.sum

  /** A card's count is exact unless it is stale, so it is taken only where the files make it plausible. */
  private def rowsIn(segment: Segment): Option[Long] = {
    val hasAllFiles = dataset.segments.contains(segment)
    val stated = if (hasAllFiles) dataset.statedRows.get(segment.slice.split) else None
    needed.reader.rowCount(segment.files) match {
      case Some(count) if count.isExact => Some(count.rows)
      case Some(count) =>
        stated.filter(rows => rows <= 4 * count.rows && count.rows <= 4 * rows).orElse(Some(count.rows))
      case None => stated
    }
  }

  /** What a row takes beyond the columns of the files: its header, and the fields of `_metadata`. */
  private def extraRowBytes(segment: Segment): Long = {
    val fields = readSchema.find(field => field.name == dataset.metadataName).toSeq.flatMap {
      _.dataType.asInstanceOf[StructType].fieldNames
    }
    val texts = segment.files.headOption.map(constantsOf(segment.slice.split, _)).getOrElse(Map.empty)
    def textBytes(field: String) = texts.get(field) match {
      case Some(text) if text != null => text.numBytes
      case _ => 0
    }
    SlotBytes + fields.map(SlotBytes + textBytes(_)).sum
  }

  private def constantsOf(split: String, file: DataFile) =
    Provenance.constants(file.path, dataset.config, split, dataset.snapshot.commit)

  /** Whether the file may hold rows that pass, as far as can be told without a request. */
  private def mayMatch(split: String, file: DataFile): Boolean = {
    lazy val known = dataset.reader.bounds(file)
    lazy val constants = constantsOf(split, file)
    allTests.mayMatch {
      case List(column) => known.getOrElse(column, Bounds.Unknown)
      case nested => Provenance.bounds(dataset.metadataName, constants)(nested)
    } && fileTerms.pass(known, constants)
  }
}

private object MemberScan {
  private val SlotBytes = 8L

  /** For formats that do not count their rows. */
  private val GuessedRowBytes = 64L
}
