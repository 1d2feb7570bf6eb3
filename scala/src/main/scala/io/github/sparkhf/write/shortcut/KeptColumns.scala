package io.github.sparkhf.write.shortcut

import java.nio.ByteBuffer
import java.nio.ByteOrder

import org.apache.parquet.format.ColumnChunk
import org.apache.parquet.format.CompressionCodec
import org.apache.parquet.format.Statistics
import org.apache.parquet.format.Type
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.formats.parquet._
import io.github.sparkhf.types.Feature._
import io.github.sparkhf.types._

/**
 * Judges by a file's footer whether its bytes can stand for what a write of its rows would store.
 *
 * @param schema
 *   the columns as the query reads them
 * @param kept
 *   the feature that the write gives each column that it leaves unchanged, by the column's name in the file
 */
private final class KeptColumns(schema: StructType, kept: Features) {

  /** What keeps the file from being reused, as the end of a sentence about it. */
  def obstacleIn(footer: Footer): Option[String] = {
    val stored = footer.schema.root.fields
    if (stored.map(_._1) != schema.names.toSeq) Some("has other columns than the DataFrame")
    else if (footer.rowGroups.exists(_.chunks.exists(isUnreadable))) Some("is stored in a way that readers lack")
    else {
      val features = footer.schema.features
      val obstacles = for {
        (name, node) <- stored
        wanted <- kept.get(name).toSeq
        isCast = node.sparkType.catalogString != schema(name).dataType.catalogString
        obstacle <- if (isCast) Seq(KeptColumns.OtherType) else within(footer, node, features.get(name).get, wanted)
      } yield s"stores column '$name' $obstacle"
      obstacles.headOption
    }
  }

  /** Whether only a card would tell readers of the file these features. */
  def needsCard(footer: Footer): Boolean = footer.schema.features != kept

  /** Whether the write gives each kept column the feature that it was read with, and so asks nothing new of it. */
  val keepsFeatures: Boolean = {
    val asRead = FeatureTypes.featuresOf(schema)
    kept.fields.forall { case (name, feature) => asRead.get(name).contains(feature) }
  }

  /** The share of the file's bytes that the kept columns take. */
  def shareOf(footer: Footer): Double = {
    def bytes(leaves: Seq[SchemaNode.Leaf]): Long =
      leaves.flatMap(chunksOf(footer, _)).map(_.getMeta_data.getTotal_compressed_size).sum
    val leaves = footer.schema.root.fields.filter(field => kept.get(field._1).nonEmpty).flatMap(_._2.leaves)
    (bytes(leaves) + 1.0) / (bytes(footer.schema.leaves) + 1.0)
  }

  private def isUnreadable(chunk: ColumnChunk): Boolean =
    chunk.isSetFile_path || chunk.isSetCrypto_metadata || chunk.getMeta_data.getCodec == CompressionCodec.LZO

  /**
   * A write checks each value against its feature. Here the statistics must show that the values fit, or else the
   * file's writer must have given them that same feature.
   *
   * @param own
   *   the feature that the file gives the node
   */
  private def within(footer: Footer, node: SchemaNode, own: Feature, wanted: Feature): Seq[String] =
    (node, own, wanted) match {
      case (SchemaNode.Repeated(_, true, _), _, _) => Seq("as a map, which `datasets` cannot load")
      case (leaf: SchemaNode.Leaf, _, _) if isDecodedByUsAlone(footer, leaf.kind) =>
        Seq("as a type that `datasets` reads differently")
      case (_, _: Named | _: ClassLabel, _) if own != wanted => Seq("with another feature")
      case (leaf: SchemaNode.Leaf, _, ClassLabel(names)) =>
        val isLabel = own == wanted || own == FeatureTypes.plain(wanted)
        val fits = isLabel && chunksOf(footer, leaf).forall(holdsLabels(_, names.size).getOrElse(own == wanted))
        if (fits) Nil else Seq("with values that may not be among its labels")
      case (_, _, named: Named) =>
        if (own == wanted || named.isMedia || named.isTranslation)
          within(footer, node, FeatureTypes.plain(own), FeatureTypes.plain(wanted))
        else Seq(s"with values that may not fit the feature ${named.kind}")
      case (struct: SchemaNode.Struct, fields: Features, target: Features)
          if struct.fields.map(_._1).sorted == target.names.sorted =>
        struct.fields.flatMap { case (name, field) =>
          within(footer, field, fields.get(name).get, target.get(name).get)
        }
      case (repeated: SchemaNode.Repeated, list: ListOf, target: ListOf) =>
        if (target.length.forall(list.length.contains)) within(footer, repeated.element, list.element, target.element)
        else Seq("with lists that may have another length")
      case (leaf: SchemaNode.Leaf, Value(_: DType.Text), Value(_: DType.Text)) =>
        if (chunksOf(footer, leaf).forall(hasTextBounds)) Nil else Seq("with text that is not UTF-8")
      case (_, Value(_: DType.Bytes), Value(_: DType.Bytes)) => Nil
      case (_, _: Value, _) if own == wanted => Nil
      case _ => Seq(KeptColumns.OtherType)
    }

  /** Such as INT96, UUIDs, the legacy calendar, and the durations of fastparquet. */
  private def isDecodedByUsAlone(footer: Footer, kind: LeafType): Boolean = kind.dtype match {
    case _: DType.Numeric => false
    case _: DType.Duration => !footer.properties.contains("ARROW:schema")
    case _: DType.FixedBytes => true
    case _: DType.Bytes => kind.order == LeafType.Unordered
    case _ => kind.decode ne Conversion.Unchanged
  }

  /** Nothing if the statistics do not say. */
  private def holdsLabels(chunk: ColumnChunk, labels: Int): Option[Boolean] = {
    val column = chunk.getMeta_data
    val bounds = boundsOf(column.getStatistics)
    if (column.getType == Type.INT64 && bounds.count(_.length == java.lang.Long.BYTES) == 2) {
      val numbers = bounds.map(ByteBuffer.wrap(_).order(ByteOrder.LITTLE_ENDIAN).getLong)
      Some(numbers.forall(number => -1 <= number && number < labels))
    } else if (Option(column.getStatistics).exists(_.getNull_count == column.getNum_values)) Some(true)
    else None
  }

  private def hasTextBounds(chunk: ColumnChunk): Boolean =
    boundsOf(chunk.getMeta_data.getStatistics).forall(bound => Utf8.isValid(UTF8String.fromBytes(bound)))

  private def boundsOf(statistics: Statistics): Seq[Array[Byte]] =
    if (statistics == null) Nil else Seq(statistics.getMin_value, statistics.getMax_value).filter(_ != null)

  private def chunksOf(footer: Footer, leaf: SchemaNode.Leaf): Seq[ColumnChunk] =
    footer.rowGroups.map(_.chunks(leaf.column))
}

private object KeptColumns {
  private val OtherType = "as another type"
}
