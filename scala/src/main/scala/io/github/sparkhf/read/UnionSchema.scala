package io.github.sparkhf.read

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

  def schema: StructType = mergeFields(members, Nil)

  /** Each value comes with the name of its member. */
  private def mergeFields(structs: Seq[(String, StructType)], above: List[String]): StructType = {
    val fields = structs.flatMap { case (member, struct) => struct.map(member -> _) }
    val byName = fields.groupBy(_._2.name)
    val names = fields.map(_._2.name).distinct
    // Spark could tell neither from the other.
    for (alike <- names.groupBy(_.toLowerCase(java.util.Locale.ROOT)).values if alike.size > 1) {
      val (first, second) = (byName(alike(0)), byName(alike(1)))
      if (first.map(_._1) != second.map(_._1))
        throw DatasetErrors.columnsDifferInCase(alike(0), first.head._1, alike(1), second.head._1)
    }
    StructType(names.map(name => mergeField(byName(name), above :+ name)))
  }

  private def mergeField(all: Seq[(String, StructField)], path: List[String]): StructField = {
    val typed = all.filter(_._2.dataType != NullType)
    val fields = if (typed.isEmpty) all else typed
    val dataType = mergeTypes(fields.map { case (member, field) => member -> field.dataType }, path)
    val (firstMember, first) = fields.head
    for ((member, field) <- fields if !mixesLabels && labelsOf(field) != labelsOf(first))
      throw DatasetErrors.labelsDiffer(path.mkString("."), firstMember, member)
    val agree = fields.forall { case (_, field) => field.metadata == first.metadata }
    StructField(first.name, dataType, nullable = true, if (agree) first.metadata else Metadata.empty)
  }

  private def mergeTypes(all: Seq[(String, DataType)], path: List[String]): DataType = {
    val types = all.filter(_._2 != NullType)
    val structs = types.collect { case (member, struct: StructType) => member -> struct }
    val lists = types.collect { case (member, list: ArrayType) => member -> list.elementType }
    val maps = types.collect { case (member, map: MapType) => (member -> map.keyType, member -> map.valueType) }
    if (types.isEmpty) NullType
    else if (structs.size == types.size) mergeFields(structs, path)
    else if (lists.size == types.size) ArrayType(mergeTypes(lists, path))
    else if (maps.size == types.size) MapType(mergeTypes(maps.map(_._1), path), mergeTypes(maps.map(_._2), path))
    else
      types.tail.foldLeft(types.head._2) { case (known, (member, next)) =>
        widened(known, next).getOrElse {
          val (firstMember, first) = types.head
          throw DatasetErrors.typesDiffer(
            path.mkString("."),
            firstMember,
            first.simpleString,
            member,
            next.simpleString
          )
        }
      }
  }

  private def widened(a: DataType, b: DataType): Option[DataType] = (a, b) match {
    case _ if a == b => Some(a)
    case (_: NumericType, _: NumericType) => Some(Schemas.wider(a, b)).filter(_.isInstanceOf[NumericType])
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
