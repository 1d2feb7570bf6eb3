package io.github.sparkhf.catalog

import org.apache.spark.sql.connector.catalog.TableChange
import org.apache.spark.sql.connector.catalog.TableChange._
import org.apache.spark.sql.types._

import io.github.sparkhf.auth.Notices
import io.github.sparkhf.compat.TableChanges
import io.github.sparkhf.errors.StatementErrors
import io.github.sparkhf.types.Casts
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureSources
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/**
 * The columns of a config after some changes of ALTER TABLE.
 *
 * @param origins
 *   the old name of each renamed field, and none for each added one, by the struct fields that lead to it
 */
private final case class ColumnChanges(features: Features, origins: Map[Seq[String], Option[String]] = Map.empty) {
  import ColumnChanges._

  /** From the old name of each renamed column to the new one. Fields within columns are left out. */
  def renamed: Map[String, String] = origins.collect { case (Seq(name), Some(old)) => old -> name }

  /** The old column that this one continues. */
  def originOf(column: String): Option[String] = origins.getOrElse(Seq(column), Some(column))

  def after(change: TableChange, table: String): ColumnChanges = change match {
    case add: AddColumn => added(add)
    case drop: DeleteColumn => dropped(drop.fieldNames.toList)
    case rename: RenameColumn => renamedTo(rename.fieldNames.toList, rename.newName)
    case retype: UpdateColumnType =>
      val path = retype.fieldNames.toList
      copy(features = changedAt(path)(widened(_, retype.newDataType, path)))
    case move: UpdateColumnPosition => moved(move.fieldNames.toList, move.position)
    case nulls: UpdateColumnNullability =>
      if (nulls.nullable) this else throw StatementErrors.notNull(shown(nulls.fieldNames.toList))
    case other => throw StatementErrors.otherChange(table, other.getClass.getSimpleName)
  }

  private def added(add: AddColumn): ColumnChanges = {
    val path = add.fieldNames.toList
    if (!add.isNullable) throw StatementErrors.notNull(shown(path))
    if (TableChanges.hasDefault(add)) throw StatementErrors.defaultValue(shown(path))
    if (add.comment != null) Notices.tell(s"The comment on column '${shown(path)}' is not stored.")
    val feature = FeatureTypes.ofType(add.dataType, shown(path))
    val changed = changedBeside(path) { fields =>
      checkFree(fields, path)
      placed(path.last -> feature, fields, Option(add.position))
    }
    ColumnChanges(changed, origins + (fieldsTo(path) -> None))
  }

  private def dropped(path: List[String]): ColumnChanges = {
    val changed = changedBeside(path)(fields => fields.patch(indexOf(path.last, fields), Nil, 1))
    ColumnChanges(changed, origins.filterNot { case (other, _) => other.startsWith(fieldsTo(path)) })
  }

  private def renamedTo(path: List[String], name: String): ColumnChanges = {
    val changed = changedBeside(path) { fields =>
      checkFree(fields, path.init :+ name)
      val index = indexOf(path.last, fields)
      fields.updated(index, name -> fields(index)._2)
    }
    val old = fieldsTo(path)
    val followed = (Map(old -> Option(path.last)) ++ origins).map { case (other, origin) =>
      (if (other.startsWith(old)) other.updated(old.size - 1, name) else other) -> origin
    }
    ColumnChanges(changed, followed)
  }

  private def moved(path: List[String], position: ColumnPosition): ColumnChanges =
    copy(features = changedBeside(path) { fields =>
      val index = indexOf(path.last, fields)
      placed(fields(index), fields.patch(index, Nil, 1), Some(position))
    })

  /** Changes the fields of the struct that the path's last name belongs to. */
  private def changedBeside(path: List[String])(change: Fields => Fields): Features = changedAt(path.init) {
    case Features(fields) => Features(change(fields))
    case other => throw fixed(path.init, other)
  }

  private def changedAt(path: List[String])(change: Feature => Feature): Features = {
    def descend(feature: Feature, rest: List[String]): Feature = (feature, rest) match {
      case (_, Nil) => change(feature)
      case (list: Feature.ListOf, Element :: below) => list.copy(element = descend(list.element, below))
      case (Features(fields), name :: below) =>
        val index = indexOf(name, fields)
        Features(fields.updated(index, name -> descend(fields(index)._2, below)))
      case _ => throw fixed(path.dropRight(rest.size), feature)
    }
    descend(features, path).asInstanceOf[Features]
  }

  /** The path without its steps into lists. */
  private def fieldsTo(path: List[String], from: Option[Feature] = Some(features)): Seq[String] = (from, path) match {
    case (Some(list: Feature.ListOf), Element :: below) => fieldsTo(below, Some(list.element))
    case (Some(struct: Features), name :: below) => name +: fieldsTo(below, struct.get(name))
    case _ => path
  }
}

private object ColumnChanges {
  private type Fields = Seq[(String, Feature)]

  /** Spark's name for the step into a list. */
  private val Element = "element"

  private val IntegerDigits = Map[DataType, Int](ByteType -> 3, ShortType -> 5, IntegerType -> 10, LongType -> 19)

  /** @param changes with the names as the table spells them, which is how Spark gives them */
  def of(stored: Features, changes: Seq[TableChange], table: String): ColumnChanges = {
    val result = changes.foldLeft(ColumnChanges(stored))(_.after(_, table))
    // REPLACE COLUMNS drops all columns before it adds its own.
    if (result.features.names.forall(result.originOf(_).isEmpty)) throw StatementErrors.nothingLeft(table)
    result
  }

  private def widened(feature: Feature, wanted: DataType, path: List[String]): Feature = {
    val stored = FeatureTypes.sparkType(feature)
    if (stored == wanted) feature
    else if (!feature.isInstanceOf[Feature.Value]) throw fixed(path, feature)
    else if (holdsAllOf(wanted, stored)) FeatureTypes.ofType(wanted, shown(path))
    else throw StatementErrors.notWider(shown(path), stored.simpleString, wanted.simpleString)
  }

  /** Spark's own rule also lets a bigint become a float, and anything a string. */
  private def holdsAllOf(wide: DataType, narrow: DataType): Boolean = (narrow, wide) match {
    case (NullType, _) => true
    case (ByteType | ShortType, FloatType) | (ByteType | ShortType | IntegerType | FloatType, DoubleType) => true
    case (from: DecimalType, to: DecimalType) =>
      to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale
    case (_, to: DecimalType) => IntegerDigits.get(narrow).exists(_ <= to.precision - to.scale)
    case _ => Casts.Integers.dropWhile(_ != narrow).contains(wide)
  }

  private def placed(field: (String, Feature), fields: Fields, position: Option[ColumnPosition]): Fields = {
    val index = position match {
      case None => fields.size
      case Some(after: After) => indexOf(after.column, fields) + 1
      case Some(_) => 0
    }
    fields.patch(index, Seq(field), 0)
  }

  private def indexOf(name: String, fields: Fields): Int = {
    val index = fields.indexWhere(_._1 == name)
    if (index < 0) throw StatementErrors.noSuchField(name, fields.map(_._1))
    index
  }

  private def checkFree(fields: Fields, path: List[String]): Unit =
    if (fields.exists(_._1 == path.last)) throw StatementErrors.nameTaken(shown(path))

  private def fixed(path: List[String], feature: Feature): Exception =
    StatementErrors.fixedByFeature(shown(path), FeatureSources.shown(feature))

  private def shown(path: List[String]): String = path.mkString(".")
}
