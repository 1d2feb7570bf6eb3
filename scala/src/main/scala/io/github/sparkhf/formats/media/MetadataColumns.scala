package io.github.sparkhf.formats.media

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types._

import io.github.sparkhf.errors.MediaErrors
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/**
 * How the columns of a metadata file become the dataset's: `file_name` becomes the media column, `x_file_name` becomes
 * `x`, and `x_file_names` a list `x`, at any depth.
 */
private final case class MetadataColumns(mediaColumn: String) {
  import MetadataColumns._

  def present(stored: StructType, media: Feature): StructType = {
    def within(dataType: DataType): DataType = dataType match {
      case struct: StructType => present(struct, media)
      case array: ArrayType => array.copy(elementType = within(array.elementType))
      case other => other
    }
    val from = sources(stored)
    StructType(stored.map(field => mediaName(field).getOrElse(field.name)).distinct.map { name =>
      val field = stored(from(name))
      if (!isMedia(name, field)) field.copy(dataType = within(field.dataType))
      else {
        val feature = if (field.dataType == StringType) media else Feature.ListOf(media)
        FeatureTypes.schemaOf(Features(Seq(name -> feature))).head
      }
    })
  }

  /** The columns to ask of the metadata file, whose own are `stored`, for a dataset with a declared schema. */
  def required(declared: StructType, stored: StructType): StructType = {
    def within(wanted: DataType, own: DataType): DataType = (wanted, own) match {
      case (a: StructType, b: StructType) => required(a, b)
      case (a: ArrayType, b: ArrayType) => ArrayType(within(a.elementType, b.elementType))
      case _ => wanted
    }
    val from = sources(stored)
    StructType(declared.map { field =>
      from.get(field.name).map(stored(_)).fold(field) { own =>
        if (isMedia(field.name, own)) own else field.copy(dataType = within(field.dataType, own.dataType))
      }
    }.distinct)
  }

  /** The stored columns that the wanted ones come from. */
  def needed(wanted: StructType, stored: StructType): StructType =
    StructType(wanted.fieldNames.toSeq.flatMap(sources(stored).get).distinct.map(stored(_)))

  /** Copies a stored row into an array of the wanted values. */
  def copier(
      wanted: StructType,
      stored: StructType,
      setMedia: SetMedia
  ): (PendingRow, InternalRow, Array[Any]) => Unit = {
    val from = sources(stored)
    val steps = for ((field, index) <- wanted.toVector.zipWithIndex; source <- from.get(field.name)) yield {
      val own = stored(source)
      (valueCopier(field.dataType, own.dataType, isMedia(field.name, own), setMedia), source, index)
    }
    (draft, row, into) =>
      for ((copy, source, index) <- steps if !row.isNullAt(source)) copy(draft, row, source, into, index)
  }

  private def valueCopier(wanted: DataType, stored: DataType, isMedia: Boolean, setMedia: SetMedia): Copy =
    (wanted, stored) match {
      case (ArrayType(element, _), ArrayType(storedElement, _)) =>
        val copy = valueCopier(element, storedElement, isMedia, setMedia)
        (draft, from, at, into, index) => {
          val array = from.getArray(at)
          val elements = new Array[Any](array.numElements())
          for (i <- elements.indices if !array.isNullAt(i)) copy(draft, array, i, elements, i)
          into(index) = new GenericArrayData(elements)
        }
      case (_, StringType) if isMedia && PendingRow.canHoldMedia(wanted) =>
        (draft, from, at, into, index) => setMedia(draft, into, index, wanted, from.getUTF8String(at).toString)
      case _ if isMedia =>
        throw MediaErrors.wrongMediaType(wanted.simpleString)
      case (struct: StructType, storedStruct: StructType) =>
        val copy = copier(struct, storedStruct, setMedia)
        (draft, from, at, into, index) => {
          val fields = new Array[Any](struct.size)
          copy(draft, from.getStruct(at, storedStruct.size), fields)
          into(index) = new GenericInternalRow(fields)
        }
      case _ =>
        val get = InternalRow.getAccessor(stored)
        (_, from, at, into, index) => into(index) = InternalRow.copyValue(get(from, at))
    }

  /** For each name that the dataset may use, the index of the stored column. A media column outranks its namesake. */
  private def sources(stored: StructType): Map[String, Int] = stored.fieldNames.zipWithIndex.toMap ++
    stored.zipWithIndex.flatMap { case (field, index) => mediaName(field).map(_ -> index) }

  private def isMedia(name: String, stored: StructField): Boolean = stored.name != name

  private def mediaName(field: StructField): Option[String] = {
    def named(prefix: String, otherwise: String) = if (prefix == null || prefix.isEmpty) otherwise else prefix
    (field.name, field.dataType) match {
      case (One(prefix), StringType) => Some(named(prefix, mediaColumn))
      case (Many(prefix), ArrayType(StringType, _)) => Some(named(prefix, mediaColumn + "s"))
      case _ => None
    }
  }
}

private object MetadataColumns {

  /** Sets a place of the draft, which has the given type, to the file of the given name. */
  type SetMedia = (PendingRow, Array[Any], Int, DataType, String) => Unit

  private type Copy = (PendingRow, SpecializedGetters, Int, Array[Any], Int) => Unit

  private val One = "(?s)(?:(.*)_)?file_name".r
  private val Many = "(?s)(?:(.*)_)?file_names".r
}
