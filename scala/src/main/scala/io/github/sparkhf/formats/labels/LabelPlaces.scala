package io.github.sparkhf.formats.labels

import org.apache.spark.sql.types._

import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.Labels

/** Where the class labels lie within a column. */
private sealed trait LabelPlaces extends Serializable {
  import LabelPlaces._

  /** The type with each of these labels as `label`. It may lack fields that have labels. */
  def retype(dataType: DataType, label: DataType): DataType = (this, dataType) match {
    case (_: Here, _) => label
    case (InList(inner), list: ArrayType) => list.copy(elementType = inner.retype(list.elementType, label))
    case (places: InStruct, struct: StructType) => places.retypeFields(struct, label)
    case _ => dataType
  }

  /** Those that the type has, as a `label`. */
  def within(dataType: DataType, label: DataType): Option[LabelPlaces] = (this, dataType) match {
    case (_: Here, `label`) => Some(this)
    case (InList(inner), ArrayType(element, _)) => inner.within(element, label).map(InList(_))
    case (places: InStruct, struct: StructType) =>
      val found = struct.flatMap(f => places.fields.get(f.name).flatMap(_.within(f.dataType, label)).map(f.name -> _))
      if (found.isEmpty) None else Some(InStruct(found.toMap))
    case _ => None
  }

  /** The label at this path of struct fields, if there is one. */
  def at(path: List[String]): Option[Here] = (this, path) match {
    case (here: Here, Nil) => Some(here)
    case (InStruct(fields), name :: rest) => fields.get(name).flatMap(_.at(rest))
    case _ => None
  }
}

private object LabelPlaces {
  final case class Here(column: String, names: Vector[String]) extends LabelPlaces {
    @transient lazy val labels: Labels = new Labels(names)
  }

  final case class InList(element: LabelPlaces) extends LabelPlaces

  final case class InStruct(fields: Map[String, LabelPlaces]) extends LabelPlaces {
    def retypeFields(struct: StructType, label: DataType): StructType = StructType(struct.map { field =>
      fields.get(field.name).fold(field)(places => field.copy(dataType = places.retype(field.dataType, label)))
    })
  }

  /** From the features in the schema's metadata. */
  def of(schema: StructType): InStruct = {
    val columns = FeatureTypes.featuresOf(schema).fields
    InStruct(columns.flatMap { case (name, feature) => of(feature, name).map(name -> _) }.toMap)
  }

  private def of(feature: Feature, column: String): Option[LabelPlaces] = feature match {
    case Feature.ClassLabel(names) => Some(Here(column, names.toVector))
    case list: Feature.ListOf => of(list.element, column).map(InList(_))
    case Features(fields) =>
      val found = fields.flatMap { case (name, field) => of(field, s"$column.$name").map(name -> _) }
      if (found.isEmpty) None else Some(InStruct(found.toMap))
    case _ => None
  }
}
