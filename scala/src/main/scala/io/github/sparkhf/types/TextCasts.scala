package io.github.sparkhf.types

import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Variants

/**
 * [[Casts]] for the text formats: from what a file spells to one value of a Spark row. Throws if it does not fit.
 *
 * `namesLabels` says that `1` is first of all the name of a class, as opposed to its number.
 */
object TextCasts {

  /** For text. A variant is made of JSON text, and a media column of a path. */
  def to(dataType: DataType, feature: Option[Feature], namesLabels: Boolean): String => Any =
    (dataType, feature) match {
      case (_: StringType, _) => UTF8String.fromString(_)
      case _ if Variants.isVariant(dataType) => Variants.parse
      case (FeatureTypes.MediaType, _) => path => new GenericInternalRow(Array[Any](null, UTF8String.fromString(path)))
      case (LongType, Some(Feature.ClassLabel(names))) if !namesLabels =>
        val labels = new Labels(names)
        text => if (labels.isNumber(text)) text.toLong else labels.ofText(text)
      case _ => ofText(Casts.toSpark(DType.Text(), dataType, feature, isDeclared = true), dataType)
    }

  /** For the digits of what the file holds as a number. Only a number can count units since 1970. */
  def number(dataType: DataType, feature: Option[Feature], namesLabels: Boolean): String => Any = {
    val ofWhole = Casts.toSpark(DType.Whole(64), dataType, feature, isDeclared = true)
    val counted = ofText(ofWhole.map(NumberCasts.fromText(DType.Whole(64), isDeclared = true).andThen), dataType)
    (dataType, feature) match {
      case (LongType, Some(Feature.ClassLabel(names))) =>
        val labels = new Labels(names)
        // A name that is not the plain digits of a label's number, such as `2019` or `01`, can only be a name.
        text =>
          labels.named(text) match {
            case Some(number) if namesLabels || !labels.isNumber(text) => number
            case _ => counted(text)
          }
      case (DateType, _) => counted
      case _ if Casts.isTimestamp(dataType) => counted
      case _ => to(dataType, feature, namesLabels)
    }
  }

  /** For the elements of a list. */
  def elementOf(feature: Option[Feature]): Option[Feature] = feature.collect { case list: Feature.ListOf =>
    list.element
  }

  private def ofText(cast: Option[Cast], dataType: DataType): String => Any = cast match {
    case Some(found) => text => ScalarReader.sparkValue(found(UTF8String.fromString(text)), dataType)
    case None => text => throw new Misfit(s"${Misfit.quoted(text)} is not a value of ${dataType.simpleString}")
  }
}
