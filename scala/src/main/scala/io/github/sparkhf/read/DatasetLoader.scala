package io.github.sparkhf.read

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.dataset.SplitExpression
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.formats.Formats
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.formats.api.FormatReader
import io.github.sparkhf.formats.arrow.ArrowFormat
import io.github.sparkhf.formats.folders.FolderColumns
import io.github.sparkhf.formats.labels.LabelNames
import io.github.sparkhf.formats.parquet.ParquetFormat
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.read.scan.LoadRequest
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/** Loads one config: finds its files and their format, and learns the schema. */
object DatasetLoader {

  /** @param inherited the schema that an earlier load found, which a stream keeps */
  def load(
      source: Source,
      options: ReadOptions,
      userSchema: Option[StructType],
      inherited: Option[StructType] = None
  ): LoadedDataset = {
    SpeculativeListing(source)
    open(source, source.layout.resolve(source.selection), options, userSchema, inherited, isOneOfMany = false).loaded
  }

  private[read] def open(
      source: Source,
      own: ResolvedConfig,
      options: ReadOptions,
      userSchema: Option[StructType],
      inherited: Option[StructType],
      isOneOfMany: Boolean
  ): OpenConfig = {
    val slices = SplitExpression.parse(source.split, own.splitNames)
    val names = if (slices.isEmpty) Seq(source.split) else slices.map(_.split).distinct
    val (snapshot, config) =
      if (Formats.canDecode(own.split(names.head).format.name)) (source.snapshot, own)
      else new ParquetCopy(source, own, names.map(own.split)).open()
    val splits = names.map(config.split)
    val kind = splits.head.format
    for (other <- splits.find(_.format.name != kind.name))
      throw DatasetErrors.splitsOfTwoFormats(splits.head.name, kind.name, other.name, other.format.name)

    val format = Formats(kind.name)
    val refused = ReadOptions.Refused ++ format.refusedOptions
    options.all.refuseUnknown(
      ReadOptions.Known ++ format.options,
      s"reading ${kind.name}",
      refused,
      ReadOptions.Unlisted
    )
    val merged = options.all.withDefaults(kind.defaults).withDefaults(config.options)
    val storesTypes = format == ParquetFormat || format == ArrowFormat
    val features = options.features.map(FeatureTypes.checkKnown).orElse(config.features.map(usable(_, storesTypes)))
    val isInherited = userSchema.isEmpty && inherited.nonEmpty
    val context =
      FormatContext(snapshot, config, splits, merged, inherited.orElse(userSchema), features, isInherited, isOneOfMany)

    val namesLabels = options.all.oneOf("labels", Seq("ids", "names")).contains("names")
    val usesFolders = options.all.flag(FolderColumns.OptionName).contains(true)
    def openFiles(context: FormatContext): FormatReader =
      if (usesFolders) FolderColumns.open(format, context) else format.open(context)
    def openReader(context: FormatContext): FormatReader =
      if (namesLabels) LabelNames.open(openFiles, context, storesTypes) else openFiles(context)
    new OpenConfig(LoadRequest(source, options, userSchema), slices, context, openReader)
  }

  /** A column whose feature `datasets` lacks gets its type from the files: as stored, or else as inferred. */
  private def usable(features: Features, storesTypes: Boolean): Features =
    if (storesTypes) features else Features(features.fields.filter(field => FeatureTypes.unknownIn(field._2).isEmpty))
}
