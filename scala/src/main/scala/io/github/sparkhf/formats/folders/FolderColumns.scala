package io.github.sparkhf.formats.folders

import org.apache.spark.sql.types.StructField
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.columns.Schemas
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.FeatureTypes

/**
 * The option `hive_partitioning`: a column for each key of the `key=value` folders. As in Spark, a folder outranks a
 * column of the same name in its files.
 */
object FolderColumns {
  val OptionName: String = "hive_partitioning"

  def open(format: Format, context: FormatContext): FormatReader = {
    val files = context.splits.flatMap(_.files)
    // Our own partitions hold their columns in the files, and shorten long values in the folders.
    val keys = files.flatMap(file => FolderValues.of(file).map(_._1).diff(Partitions.columns(file))).distinct
    def isKey(field: StructField) = keys.exists(_.equalsIgnoreCase(field.name))
    val stored = context.chosenSchema match {
      case Some(chosen) if chosen.forall(isKey) => None
      case Some(chosen) => Some(StructType(chosen.filterNot(isKey)))
      case None => context.userSchema
    }
    val inner = format.open(context.copy(userSchema = stored))

    val schema = context.userSchema match {
      case Some(asked) =>
        val described = context.features.foldLeft(Schemas.nullable(asked))(FeatureTypes.annotate)
        StructType(described.map(field => if (isKey(field)) field else inner.schema(field.name)))
      case None =>
        val added = keys.filterNot(key => inner.schema.exists(_.name.equalsIgnoreCase(key))).map { key =>
          StructField(key, FolderValues.typeOf(files.flatMap(FolderValues.textOf(_, key)).flatten))
        }
        StructType(inner.schema ++ added)
    }
    val values = new FolderValues(StructType(schema.filter(isKey)))

    // Every mistake shows in `load`, and none depends on which files a query reads.
    for (file <- context.splits.flatMap(inner.files)) {
      values.of(file)
      for (column <- values.columns if FolderValues.textOf(file, column.name).isEmpty)
        throw DatasetErrors.fileOutsideFolders(file.path, column.name)
    }
    new FolderColumnsReader(inner, schema, values)
  }
}

private final class FolderColumnsReader(inner: FormatReader, override val schema: StructType, values: FolderValues)
    extends WrappingReader(inner) {

  private val isKey = values.columns.fieldNames.toSet

  override def share(columns: StructType): Double = inner.share(stored(columns))

  override def expansion(columns: StructType): Double = inner.expansion(stored(columns))

  override def bounds(file: DataFile): Map[String, Bounds] = inner.bounds(file) ++ values.bounds(file)

  override def narrowedTo(files: Seq[DataFile]): FormatReader =
    new FolderColumnsReader(inner.narrowedTo(files), schema, values)

  override def summarized(aggregates: Seq[Aggregate]): Option[FormatReader] =
    if (aggregates.flatMap(_.input).exists(column => isKey(column.name))) None else inner.summarized(aggregates)

  override def decoder(request: ScanRequest): Decoder = {
    val condition = request.condition.ignoring(isKey)
    val decoder = inner.decoder(request.copy(columns = stored(request.columns), condition = condition))
    if (request.columns.exists(column => isKey(column.name))) new FolderColumnsDecoder(decoder, request, values)
    else decoder
  }

  private def stored(columns: StructType): StructType = StructType(columns.filterNot(column => isKey(column.name)))
}
