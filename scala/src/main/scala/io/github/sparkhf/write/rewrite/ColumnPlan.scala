package io.github.sparkhf.write.rewrite

import org.apache.spark.sql.types.StructType

/**
 * What an edit makes of a dataset's columns.
 *
 * A field continues the old field of the same name, unless `origins` says otherwise, and is widened if its type
 * differs. A field that continues none is null where no update gives it a value. Old fields that nothing continues are
 * dropped.
 *
 * @param schema
 *   the columns after the edit
 * @param updated
 *   the columns that an update gives, in the order in which it gives them
 * @param origins
 *   for a path in `schema`, the field's old name, or None if it is new. A path names the fields of structs only
 */
final case class ColumnPlan(
    schema: StructType,
    updated: Seq[String] = Nil,
    origins: Map[Seq[String], Option[String]] = Map.empty
) {

  /** The name among the fields of `old` of the one that the field at this path continues. */
  private[rewrite] def originIn(old: StructType, path: Seq[String]): Option[String] =
    origins.getOrElse(path, Some(path.last)).filter(old.fieldNames.contains)

  /** Whether a field inside the one at this path is renamed or made anew. */
  private[rewrite] def reshapes(path: Seq[String]): Boolean =
    origins.keys.exists(other => other.size > path.size && other.startsWith(path))
}
