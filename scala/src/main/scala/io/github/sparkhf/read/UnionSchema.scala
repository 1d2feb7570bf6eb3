package io.github.sparkhf.read

import java.util.Locale

import org.apache.spark.sql.types._

import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.formats.columns.Schemas
import io.github.sparkhf.types.Casts
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes

/**
 * The schema of several configs or paths. Columns and the fields of structs are matched by name, numbers take the wider
 * type, and a feature stays if all that have its column agree on it. Any other difference is refused.
 *
 * @param mixesLabels
 *   whether the user asked for the numbers of labels, even if they stand for different names
 */
private final class UnionSchema(members: Seq[(String, StructType)], mixesLabels: Boolean) {
  import UnionSchema.Owned

  def schema: StructType = mergeFields(members.map { case (member, struct) => Owned(member, struct) }, Nil)

  private def mergeFields(structs: Seq[Owned[StructType]], above: List[String]): StructType = {
    val fields = structs.flatMap(struct => struct.value.map(Owned(struct.member, _)))
    val byName = fields.groupBy(_.value.name)
    val names = fields.map(_.value.name).distinct
    // Spark could not tell apart two columns whose names differ only in case.
    for (alike <- names.groupBy(_.toLowerCase(Locale.ROOT)).values if alike.size > 1) {
      val (first, second) = (byName(alike(0)), byName(alike(1)))
      if (first.map(_.member) != second.map(_.member))
        throw DatasetErrors.columnsDifferInCase(alike(0), first.head.member, alike(1), second.head.member)
    }
    StructType(names.map(name => mergeField(byName(name), above :+ name)))
  }

  private def mergeField(all: Seq[Owned[StructField]], path: List[String]): StructField = {
    val typed = all.filter(_.value.dataType != NullType)
    val fields = if (typed.isEmpty) all else typed
    val dataType = mergeTypes(fields.map(field => Owned(field.member, field.value.dataType)), path)
    val first = fields.head.value
    for (other <- fields if !mixesLabels && labelsOf(other.value) != labelsOf(first))
      throw DatasetErrors.labelsDiffer(path.mkString("."), fields.head.member, other.member)
    val agree = fields.forall(_.value.metadata == first.metadata)
    StructField(first.name, dataType, nullable = true, if (agree) first.metadata else Metadata.empty)
  }

  private def mergeTypes(all: Seq[Owned[DataType]], path: List[String]): DataType = {
    val types = all.filter(_.value != NullType)
    val structs = types.collect { case Owned(member, struct: StructType) => Owned(member, struct) }
    val elements = types.collect { case Owned(member, list: ArrayType) => Owned(member, list.elementType) }
    val keys = types.collect { case Owned(member, map: MapType) => Owned(member, map.keyType) }
    val values = types.collect { case Owned(member, map: MapType) => Owned(member, map.valueType) }
    if (types.isEmpty) NullType
    else if (structs.size == types.size) mergeFields(structs, path)
    else if (elements.size == types.size) ArrayType(mergeTypes(elements, path))
    else if (keys.size == types.size) MapType(mergeTypes(keys, path), mergeTypes(values, path))
    else mergeScalars(types, path)
  }

  private def mergeScalars(types: Seq[Owned[DataType]], path: List[String]): DataType = {
    val first = types.head
    types.tail.foldLeft(first.value) { (known, next) =>
      widened(known, next.value).getOrElse {
        val column = path.mkString(".")
        throw DatasetErrors.typesDiffer(
          column,
          first.member,
          first.value.simpleString,
          next.member,
          next.value.simpleString
        )
      }
    }
  }

  private def widened(a: DataType, b: DataType): Option[DataType] = (a, b) match {
    case _ if a == b => Some(a)
    case (_: NumericType, _: NumericType) =>
      val wider = Schemas.wider(a, b)
      if (wider.isInstanceOf[NumericType]) Some(wider) else None
    case _ => None
  }

  /** The names behind the field's numbers. Labels that are read as names mean the same in every member. */
  private def labelsOf(field: StructField): Option[Seq[String]] = {
    def within(feature: Feature, dataType: DataType): Option[Seq[String]] = (feature, dataType) match {
      case (Feature.ClassLabel(names), _) if Casts.Integers.contains(dataType) => Some(names)
      case (list: Feature.ListOf, ArrayType(element, _)) => within(list.element, element)
      case _ => None
    }
    FeatureTypes.featureOf(field).flatMap(within(_, field.dataType))
  }
}

private object UnionSchema {

  /** A part of a schema, with the name of the member that has it, for messages. */
  private final case class Owned[A](member: String, value: A)
}
