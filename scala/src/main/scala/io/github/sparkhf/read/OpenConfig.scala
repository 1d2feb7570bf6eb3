package io.github.sparkhf.read

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.SplitSlice
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.FiltersOption
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.formats.api.FormatReader
import io.github.sparkhf.formats.columns.Schemas
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.read.scan.LoadRequest
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Segment

/** A config whose files and schema are known, before the options `columns` and `filters` are applied. */
private final class OpenConfig(
    request: LoadRequest,
    slices: Seq[SplitSlice],
    context: FormatContext,
    openReader: FormatContext => FormatReader
) {
  import context.{config, options, snapshot, splits}

  private val own = openReader(context)

  /** For messages. */
  def label: String =
    if (request.source.selection.namesFiles) s"'${splits.head.files.head.path}' of ${snapshot.name}"
    else s"config '${config.name}' of ${snapshot.name}"

  /** The chosen columns that it has. */
  def ownColumns: StructType = chosenColumns(own.schema)

  def loaded: LoadedDataset = {
    checkChosenColumns(own.schema)
    loadedWith(own, ownColumns)
  }

  /** With the columns and types of a union. Its format casts the values, and gives nulls for what the files lack. */
  def loadedAs(union: StructType): LoadedDataset = {
    checkChosenColumns(union)
    val wanted = Schemas.withMetadataOf(union, own.schema)
    val fields = own.schema.map(field => field.name -> field).toMap
    if (wanted.forall(field => fields.get(field.name).contains(field))) loadedWith(own, wanted)
    else {
      val all = StructType(own.schema.map(field => wanted.find(_.name == field.name).getOrElse(field)))
      val widened = StructType(all ++ wanted.filterNot(field => fields.contains(field.name)))
      val reader = openReader(context.copy(userSchema = Some(widened), isInherited = context.chosenSchema.isEmpty))
      for (field <- wanted if reader.schema(field.name).dataType.catalogString != field.dataType.catalogString)
        throw DatasetErrors.cannotWiden(label, field.name, field.dataType.simpleString)
      loadedWith(reader, Schemas.withMetadataOf(union, reader.schema))
    }
  }

  private def loadedWith(reader: FormatReader, schema: StructType): LoadedDataset = {
    val source = request.source
    val files = splits.map(split => split.name -> reader.files(split).toVector).toMap
    val filter = options.value("filters").map(FiltersOption.toCondition(_, reader.schema))
    def fingerprint = Seq(snapshot.name, snapshot.commit.toString, config.name, source.split, reader.schema.json) ++
      options.withoutToken ++
      splits.flatMap { split =>
        val stored = split.files ++ split.metadataFiles
        split.name +: ((stored ++ files(split.name)).map(_.toString) ++ stored.flatMap(snapshot.changeStamp))
      }
    new LoadedDataset(
      snapshot,
      config.name,
      splits.head.format.name,
      reader,
      schema,
      filter.getOrElse(Condition.Always),
      slices.map(slice => Segment(slice, files(slice.split))),
      if (snapshot eq source.snapshot) Some(request) else None,
      () => Some(fingerprint),
      config.statedRows
    )
  }

  private def chosenNames(schema: StructType) = ReadOptions.columns(options, schema.fieldNames.toSet)

  /** In the schema's order, as `datasets` gives them. */
  private def chosenColumns(schema: StructType): StructType =
    chosenNames(schema) match {
      case Some(names) => StructType(schema.filter(field => names.contains(field.name)))
      case None => schema
    }

  private def checkChosenColumns(schema: StructType): Unit =
    for (names <- chosenNames(schema); unknown <- names.find(!schema.fieldNames.contains(_)))
      throw DatasetErrors.columnNotFound(
        "columns",
        unknown,
        (own.schema.fieldNames ++ schema.fieldNames).toSeq.distinct
      )
}
