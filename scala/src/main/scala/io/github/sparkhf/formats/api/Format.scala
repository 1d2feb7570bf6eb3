package io.github.sparkhf.formats.api

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.dataset.ResolvedSplit
import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.options.Options
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features

/** A file format. The scan does the rest: partitions, prefetch, `columns`, `filters`, slices and `_metadata`. */
trait Format {

  /** The read options that it takes, beyond those of every format. */
  def options: Seq[String]

  /** Options of `load_dataset` that it does not take, each with the reason and the way out. */
  def refusedOptions: Map[String, String] = Map.empty

  /** Runs once on the driver, in `load`, and may read a bounded sample. */
  def open(context: FormatContext): FormatReader
}

/**
 * @param splits
 *   those to be read, never none
 * @param options
 *   the reader's over the card's
 * @param userSchema
 *   from `spark.read.schema`. It is the schema, and columns that it lacks are left out without complaint
 * @param features
 *   from the option or the card
 * @param isInherited
 *   whether `userSchema` is only what a stream inferred at its start, or what several configs have together. Then a
 *   column that it lacks is an error
 * @param isOneOfMany
 *   whether other configs are read too, so that a query may need none of these files
 */
final case class FormatContext(
    snapshot: Snapshot,
    config: ResolvedConfig,
    splits: Seq[ResolvedSplit],
    options: Options,
    userSchema: Option[StructType],
    features: Option[Features],
    isInherited: Boolean = false,
    isOneOfMany: Boolean = false
) {

  /** The schema, if the user chose it. */
  def chosenSchema: Option[StructType] = userSchema.filterNot(_ => isInherited)
}

final case class RowCount(rows: Long, isExact: Boolean)

/** One dataset in one format. Lives on the driver. */
trait FormatReader {

  /** All columns, nullable at every depth, with their features in the metadata. */
  def schema: StructType

  /** The files that parts are cut from, in row order. */
  def files(split: ResolvedSplit): Seq[DataFile] = split.files

  /** How much there is to download for the file, where its own size does not tell. */
  def weight(file: DataFile): Long = file.size

  /** Whether a [[FilePart]] may be any range of the file. */
  def isSplittable(file: DataFile): Boolean = false

  /** Whether parts are [[BatchedPart]]s. */
  def isColumnar: Boolean = false

  /** Whether decoders prune the fields of structs. If not, they are asked for whole columns only. */
  def prunesStructs: Boolean = false

  /** Whether decoders honour [[ScanRequest.rowIndex]]. If not, the scan counts the rows of whole files itself. */
  def indexesRows: Boolean = false

  /** The share of the files' bytes that reading these columns downloads. */
  def share(columns: StructType): Double = 1.0

  /** The size of these columns in memory, for each byte of the files. Too high is safer than too low. */
  def expansion(columns: StructType): Double = 4.0

  /** The rows of these files, as far as can be told without a request beyond those that a scan makes. */
  def rowCount(files: Seq[DataFile]): Option[RowCount] = None

  /** What is known of the file's columns without a request. */
  def bounds(file: DataFile): Map[String, Bounds] = Map.empty

  /** The reader for a query that needs only these files, and should touch no other. */
  def narrowedTo(files: Seq[DataFile]): FormatReader = this

  /** A reader that gives each part as one row of these aggregates, if that may be cheaper than giving its rows. */
  def summarized(aggregates: Seq[Aggregate]): Option[FormatReader] = None

  def decoder(request: ScanRequest): Decoder
}
