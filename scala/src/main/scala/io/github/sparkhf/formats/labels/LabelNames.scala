package io.github.sparkhf.formats.labels

import org.apache.spark.sql.types.LongType
import org.apache.spark.sql.types.StringType
import org.apache.spark.sql.types.StructField
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.filter.Bounds
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.filter.ValueSet
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.labels.LabelPlaces.InStruct
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.FeatureTypes

/** The option `labels=names`. Every format reads labels as numbers, and these give their names in place of them. */
object LabelNames {

  /** @param filesHoldFeatures whether files can tell of labels that no card does */
  def open(openFiles: FormatContext => FormatReader, context: FormatContext, filesHoldFeatures: Boolean): FormatReader =
    context.userSchema match {
      case None =>
        val numbered = openFiles(context)
        new LabelNamesReader(numbered, LabelPlaces.of(numbered.schema))
      case Some(asked) =>
        // The labels that the schema asks for as strings get their names.
        val described = context.features match {
          case Some(features) => FeatureTypes.schemaOf(features)
          case None if filesHoldFeatures && !context.isInherited => openFiles(context.copy(userSchema = None)).schema
          case None => asked
        }
        def isAskedAs(name: String)(field: StructField) =
          field.name == name || field.name.equalsIgnoreCase(name) && !described.names.contains(field.name)
        val known = InStruct(LabelPlaces.of(described).fields.flatMap { case (name, places) =>
          asked.find(isAskedAs(name)).map(_.name -> places)
        })
        known.within(asked, StringType) match {
          case Some(places: InStruct) =>
            val schema = places.retypeFields(asked, LongType)
            new LabelNamesReader(openFiles(context.copy(userSchema = Some(schema))), places)
          case _ => openFiles(context)
        }
    }
}

private final class LabelNamesReader(numbered: FormatReader, places: InStruct) extends WrappingReader(numbered) {
  override val schema: StructType = places.retypeFields(numbered.schema, StringType)

  override def share(columns: StructType): Double = numbered.share(asNumbers(columns))

  override def expansion(columns: StructType): Double = numbered.expansion(asNumbers(columns))

  override def bounds(file: DataFile): Map[String, Bounds] = numbered.bounds(file).map { case (column, known) =>
    column -> ((places.at(List(column)), known.min) match {
      case (None, _) => known
      case (Some(label), Some(number: Long)) if known == Bounds.exactly(number) && number < label.names.size =>
        Bounds.exactly(label.labels.nameOf(number))
      case _ => if (known == Bounds.OnlyNull) known else Bounds.Unknown
    })
  }

  override def narrowedTo(files: Seq[DataFile]): FormatReader = new LabelNamesReader(numbered.narrowedTo(files), places)

  override def summarized(aggregates: Seq[Aggregate]): Option[FormatReader] =
    if (aggregates.flatMap(_.input).exists(column => places.fields.contains(column.name))) None
    else numbered.summarized(aggregates)

  override def decoder(request: ScanRequest): Decoder = {
    val condition = request.condition.mapTests(onNumbers)
    val inner = request.copy(columns = asNumbers(request.columns), condition = condition)
    if (inner.columns == request.columns) numbered.decoder(inner)
    else {
      val test = request.test.map(new LabelNamesTest(_, places, request.rowIndex))
      new LabelNamesDecoder(numbered.decoder(inner.copy(test = test)), inner, places)
    }
  }

  private def asNumbers(columns: StructType): StructType = places.retypeFields(columns, LongType)

  /** The same test of the stored numbers, so that it still skips row groups and pages. */
  private def onNumbers(test: Condition.Test): Condition = places.at(test.column) match {
    case None => test
    case Some(label) =>
      def passes(number: Int) = test.admits(Bounds.exactly(UTF8String.fromString(label.names(number))))
      val named = test.copy(values = ValueSet.oneOf(label.names.indices.filter(passes).map(_.toLong)))
      if (test.passesNull) named.or(test.copy(values = ValueSet.compared("<", 0L))) else named
  }
}
