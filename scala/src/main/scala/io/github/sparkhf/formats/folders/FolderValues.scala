package io.github.sparkhf.formats.folders

import java.time.LocalDate

import scala.util.Try

import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.FilterValues
import io.github.sparkhf.formats.columns.Column
import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.Casts
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Misfit

/** The values that the `key=value` folders above a file give these columns. Travels to executors. */
private final class FolderValues(val columns: StructType) extends Serializable {

  @transient private lazy val casts = columns.map { field =>
    Casts.toSpark(DType.Text(), field.dataType, FeatureTypes.featureOf(field), isDeclared = true)
  }

  /** For each column, a `Long` or a `UTF8String` as a [[Column]] stores it, or nothing for a null. */
  def of(file: DataFile): Seq[Option[Any]] = columns.zip(casts).map { case (field, cast) =>
    FolderValues.textOf(file, field.name).flatten.map { text =>
      def refuse(): Nothing = throw DatasetErrors.folderDoesNotFit(file.path, field.name, field.dataType.simpleString)
      try cast.getOrElse(refuse())(UTF8String.fromString(text))
      catch { case _: Misfit => refuse() }
    }
  }

  /** Each column with the file's value in so many rows. */
  def repeated(file: DataFile, rows: Int): Array[ColumnVector] =
    columns.zip(of(file)).toArray.map {
      case (field, None) => Column.allNull(field.dataType)
      case (field, Some(value)) =>
        val column = Column(field.dataType)
        column.values.reserve(rows, asBytes = value.isInstanceOf[UTF8String])
        value match {
          case text: UTF8String =>
            val bytes = text.getBytes
            for (row <- 0 until rows) column.values.setBytes(row, bytes)
          case number => java.util.Arrays.fill(column.values.numbers, number.asInstanceOf[Long])
        }
        column
    }

  def bounds(file: DataFile): Map[String, Bounds] = {
    val row = new ColumnarBatch(repeated(file, 1), 1).getRow(0)
    columns.zipWithIndex.map { case (field, index) =>
      val known = FilterValues.getter(field.dataType).map { get =>
        if (row.isNullAt(index)) Bounds.OnlyNull else Bounds.exactly(get(row, index))
      }
      field.name -> known.getOrElse(Bounds.Unknown)
    }.toMap
  }
}

private object FolderValues {

  /** The keys and values from the outermost folder in. `None` is null. */
  def of(file: DataFile): Seq[(String, Option[String])] = {
    val folders = file.path.split('/').toSeq.init.dropRight(Partitions.columns(file).size)
    val foreign = folders.filter(_.indexOf('=') > 0).map { folder =>
      val (key, rest) = folder.span(_ != '=')
      val value = rest.drop(1)
      Urls.decode(key) -> (if (value == Partitions.Null) None else Some(Urls.decode(value)))
    }
    foreign ++ Partitions.values(file)
  }

  /** Nothing if the file lies in no folder of this key. */
  def textOf(file: DataFile, key: String): Option[Option[String]] =
    of(file).filter(_._1.equalsIgnoreCase(key)).map(_._2).distinct match {
      case Seq(_, _, _*) => throw DatasetErrors.folderKeyRepeated(file.path, key)
      case found => found.headOption
    }

  /** Only a type that spells every value as its folder does, so that `007` and `1.10` stay text. */
  def typeOf(texts: Seq[String]): DataType = {
    def allAre(parse: String => Any) =
      texts.nonEmpty && texts.distinct.forall(text => Try(parse(text).toString == text).getOrElse(false))
    if (allAre(_.toLong)) LongType
    else if (allAre(_.toDouble) && texts.forall(_.matches("-?\\d+\\.\\d+"))) DoubleType
    else if (allAre(LocalDate.parse(_)) && texts.forall(_.length == 10)) DateType
    else StringType
  }
}
