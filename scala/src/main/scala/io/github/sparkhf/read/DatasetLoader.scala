package io.github.sparkhf.read

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.dataset.SplitExpression
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.FiltersOption
import io.github.sparkhf.formats.Formats
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.formats.arrow.ArrowFormat
import io.github.sparkhf.formats.labels.LabelNames
import io.github.sparkhf.formats.parquet.ParquetFormat
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.read.scan.LoadRequest
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Segment
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/** Does all that `load` does: checks the options, pins the commit, finds the files and learns the schema. */
object DatasetLoader {
  def load(spark: SparkSession, passed: Options, userSchema: Option[StructType]): LoadedDataset = {
    val options = new ReadOptions(passed)
    passed.refuseUnknown(ReadOptions.Known, "reading", ReadOptions.Refused, ReadOptions.Ignored ++ Formats.allOptions)
    val source = Source.open(spark, options)
    if (passed.flag(SplitListing.OptionName).contains(true)) SplitListing.load(source)
    else load(source, options, userSchema)
  }

  /** @param inherited the schema that an earlier load found, which a stream keeps */
  def load(
      source: Source,
      options: ReadOptions,
      userSchema: Option[StructType],
      inherited: Option[StructType] = None
  ): LoadedDataset = {
    SpeculativeListing(source)
    val own = source.layout.resolve(source.selection)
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
      ReadOptions.Ignored
    )
    val merged = options.all.withDefaults(kind.defaults).withDefaults(config.options)
    val storesTypes = format == ParquetFormat || format == ArrowFormat
    val features = options.features.map(FeatureTypes.checkKnown).orElse(config.features.map(usable(_, storesTypes)))
    val isInherited = userSchema.isEmpty && inherited.nonEmpty
    val context = FormatContext(snapshot, config, splits, merged, inherited.orElse(userSchema), features, isInherited)
    val namesLabels = options.all.oneOf("labels", Seq("ids", "names")).contains("names")
    val reader = if (namesLabels) LabelNames.open(format, context, storesTypes) else format.open(context)

    val files = splits.map(split => split.name -> reader.files(split).toVector).toMap
    val filter = merged.value("filters").map(FiltersOption.toCondition(_, reader.schema))
    def fingerprint = Seq(snapshot.name, snapshot.commit.toString, config.name, source.split, reader.schema.json) ++
      merged.withoutToken ++
      splits.flatMap { split =>
        val stored = split.files ++ split.metadataFiles
        split.name +: ((stored ++ files(split.name)).map(_.toString) ++ stored.flatMap(snapshot.changeStamp))
      }
    new LoadedDataset(
      snapshot,
      config.name,
      kind.name,
      reader,
      chosenColumns(reader.schema, merged),
      filter.getOrElse(Condition.Always),
      slices.map(slice => Segment(slice, files(slice.split))),
      Some(LoadRequest(source, options, userSchema)).filter(_ => snapshot eq source.snapshot),
      () => Some(fingerprint)
    )
  }

  /** A column whose feature `datasets` lacks gets its type from the files: as stored, or else as inferred. */
  private def usable(features: Features, storesTypes: Boolean): Features =
    if (storesTypes) features else Features(features.fields.filter(field => FeatureTypes.unknownIn(field._2).isEmpty))

  /** In the schema's order, as `datasets` gives them. */
  private def chosenColumns(schema: StructType, options: Options): StructType = {
    val existing = schema.fieldNames.toSet
    ReadOptions.columns(options, existing).fold(schema) { names =>
      for (unknown <- names.find(!existing(_)))
        throw DatasetErrors.columnNotFound("columns", unknown, schema.fieldNames.toSeq)
      StructType(schema.filter(field => names.contains(field.name)))
    }
  }
}
