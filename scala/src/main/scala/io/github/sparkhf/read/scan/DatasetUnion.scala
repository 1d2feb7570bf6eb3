package io.github.sparkhf.read.scan

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.store.Snapshot

/**
 * The rows of one DataFrame: those of each config of each path, in turn. Lives on the driver.
 *
 * @param members
 *   never none. Each has the columns of `schema`, but in its own order and with its own features
 * @param snapshots
 *   what each path stood for
 * @param isSingle
 *   whether the read named one path and one config, so that there can never be another member
 */
final class DatasetUnion(
    val members: Vector[LoadedDataset],
    val schema: StructType,
    val snapshots: Seq[Snapshot],
    val isSingle: Boolean
) {
  def isSliced: Boolean = members.exists(_.isSliced)

  lazy val metadataName: String = Provenance.nameBeside(schema)

  /** Whether the scan may be asked for only some fields of this column. */
  def prunesFieldsOf(column: String): Boolean =
    members.forall(member => member.reader.prunesStructs && !member.filter.columns.exists(_.head == column))

  lazy val membersSharePaths: Boolean = members.size > 1 && {
    val paths = members.flatMap(_.segments.flatMap(_.files.map(_.path)).distinct)
    paths.distinct.size < paths.size
  }

  /** All that decides the rows, if that is known. */
  def fingerprint: Option[Seq[String]] = {
    val each = members.map(_.fingerprint())
    if (each.contains(None)) None else Some(each.flatten.flatten)
  }

  /** The full address of each file that rows come from. */
  def addresses: Seq[String] =
    members.flatMap(member => member.segments.flatMap(_.files).map(member.snapshot.addressOf)).distinct

  override def toString: String =
    if (members.size == 1) members.head.toString else s"${members.head} and ${members.size - 1} more"
}

object DatasetUnion {
  def of(only: LoadedDataset): DatasetUnion =
    new DatasetUnion(Vector(only), only.schema, Seq(only.snapshot), isSingle = true)
}
