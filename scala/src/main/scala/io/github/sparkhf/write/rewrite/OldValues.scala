package io.github.sparkhf.write.rewrite

import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types._

import io.github.sparkhf.errors.RewriteErrors
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types.Casts
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Misfit
import io.github.sparkhf.types.Reader
import io.github.sparkhf.types.ScalarReader

/** Reads Spark's values of the old columns as values of the new ones. */
private final class OldValues(plan: ColumnPlan) {

  /** Gives the new field at this path from a struct of the type `old`, or null. */
  def field(old: StructType, path: Seq[String], wanted: DataType): SpecializedGetters => Any =
    plan.originIn(old, path) match {
      case None => _ => null
      case Some(name) =>
        val ordinal = old.fieldIndex(name)
        val read = nullable(old(ordinal).dataType, wanted, path)
        struct => read(struct, ordinal)
    }

  private def nullable(old: DataType, wanted: DataType, path: Seq[String]): Reader[Any] = {
    val read = present(old, wanted, path)
    (from, at) => if (from.isNullAt(at)) null else read(from, at)
  }

  private def present(old: DataType, wanted: DataType, path: Seq[String]): Reader[Any] = (old, wanted) match {
    case (NullType, _) => (_, _) => null
    case _ if old.catalogString == wanted.catalogString && !plan.reshapes(path) => _.get(_, old)

    case (struct: StructType, into: StructType) =>
      val fields = into.fields.map(member => field(struct, path :+ member.name, member.dataType))
      (from, at) => {
        val members = from.getStruct(at, struct.size)
        new GenericInternalRow(Array.tabulate[Any](fields.length)(fields(_)(members)))
      }

    case (list: ArrayType, into: ArrayType) =>
      val elements = items(list.elementType, into.elementType, path)
      (from, at) => elements(from.getArray(at))

    case (map: MapType, into: MapType) =>
      val keys = items(map.keyType, into.keyType, path :+ "key")
      val values = items(map.valueType, into.valueType, path :+ "value")
      (from, at) => new ArrayBasedMapData(keys(from.getMap(at).keyArray()), values(from.getMap(at).valueArray()))

    // Features describe a map as a list of its entries.
    case (map: MapType, ArrayType(StructType(Array(key, value)), _)) =>
      val readKey = nullable(map.keyType, key.dataType, path :+ key.name)
      val readValue = nullable(map.valueType, value.dataType, path :+ value.name)
      (from, at) => {
        val entries = from.getMap(at)
        new GenericArrayData(Array.tabulate[Any](entries.numElements()) { index =>
          new GenericInternalRow(Array[Any](readKey(entries.keyArray(), index), readValue(entries.valueArray(), index)))
        })
      }

    case _ => scalar(old, wanted, path.mkString("."))
  }

  private def items(old: DataType, wanted: DataType, path: Seq[String]): ArrayData => ArrayData = {
    val read = nullable(old, wanted, path)
    array => new GenericArrayData(Array.tabulate[Any](array.numElements())(read(array, _)))
  }

  private def scalar(old: DataType, wanted: DataType, column: String): Reader[Any] = {
    val converted = for {
      source <- DType.of(old)
      target <- DType.of(wanted)
      cast <- Casts.between(source, target, isDeclared = true)
    } yield ScalarReader.of(source).through(cast, target)
    val read = converted.getOrElse(throw RewriteErrors.cannotConvert(column, old.simpleString, wanted.simpleString))
    (from, at) =>
      try ScalarReader.sparkValue(read.boxed(from, at), wanted)
      catch { case misfit: Misfit => throw ValueErrors.valueDoesNotFit(column, misfit.reason) }
  }
}
