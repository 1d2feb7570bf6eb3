package io.github.sparkhf.read.scan

import scala.collection.concurrent.TrieMap

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.SplitSlice
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api.FormatReader
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot

/** One term of the split expression, with its files in row order. */
final case class Segment(slice: SplitSlice, files: Vector[DataFile])

/** The arguments of a `load`. */
final case class LoadRequest(source: Source, options: ReadOptions, userSchema: Option[StructType])

/**
 * All that a DataFrame knows of one config after `load`, shared by its queries. Lives on the driver.
 *
 * @param schema
 *   the columns that the option `columns` leaves of the reader's
 * @param filter
 *   the option `filters`, on any of the reader's columns
 * @param request
 *   what was loaded, if the files are the dataset's own, so that a stream can load it again
 * @param fingerprint
 *   all that decides the rows, if that is known
 * @param statedRows
 *   the rows of each split according to the card, which may be stale
 */
final class LoadedDataset(
    val snapshot: Snapshot,
    val config: String,
    val format: String,
    val reader: FormatReader,
    val schema: StructType,
    val filter: Condition,
    val segments: Seq[Segment],
    val request: Option[LoadRequest] = None,
    val fingerprint: () => Option[Seq[String]] = () => None,
    val statedRows: Map[String, Long] = Map.empty
) {

  /** The pieces of sliced segments, which take a job to find, by whether files were kept whole. */
  private[scan] val slicedPieces = TrieMap.empty[(Segment, Boolean), Vector[PartRows]]

  def copy(
      reader: FormatReader = reader,
      schema: StructType = schema,
      segments: Seq[Segment] = segments,
      snapshot: Snapshot = snapshot
  ): LoadedDataset =
    new LoadedDataset(snapshot, config, format, reader, schema, filter, segments, request)

  def isSliced: Boolean = segments.exists(!_.slice.isWhole)

  lazy val metadataName: String = Provenance.nameBeside(schema)

  override def toString: String = {
    val place = snapshot.name + snapshot.commit.fold("")("@" + _.take(12))
    s"$place, config $config, split ${segments.map(_.slice.split).mkString("+")}, $format"
  }
}
