package io.github.sparkhf.formats.csv

import scala.collection.mutable

import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.csv.Cell._
import io.github.sparkhf.formats.parsing.SeenTypes._
import io.github.sparkhf.formats.parsing._
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.Feature.Value
import io.github.sparkhf.types.Features

/** CSV and TSV, as pandas reads them, except where it would change a value. */
object CsvFormat extends Format {

  override val options: Seq[String] = CsvOptions.Names ++ Encoding.Names :+ StoredSchemas.MergeOption

  override val refusedOptions: Map[String, String] = CsvOptions.Refused

  override def open(context: FormatContext): FormatReader = {
    val (texts, options) = (TextFiles(context, "csv"), CsvOptions(context))
    // As in `datasets`, the option `features` also chooses the columns.
    val chosen = context.features.filter(_ => TextSchema.choosesFeatures(context))
    val found = TextSchema(context)(chosen.getOrElse {
      val sampled =
        SampleChooser.survey(context, texts, new CsvTypeSampler(options)).map(_.types).getOrElse(Vector.empty)
      val declared = context.features.getOrElse(Features(Nil))
      Features(
        declared.fields ++ sampled.filter(column => declared.get(column.name).isEmpty).map(c => c.name -> c.feature)
      )
    })
    val schema = found.copy(dropsOthers = found.dropsOthers || chosen.nonEmpty)
    new TextReader(texts, schema.fields, new CsvRows(schema, _, options))
  }
}

/** The kinds of cell in a column's first sample, and in later ones. */
private final case class CsvColumn(name: String, first: Int, later: Int) {
  def and(other: CsvColumn): CsvColumn =
    if (only(first, NaN | NullWord)) other.copy(first = first | other.first)
    else copy(later = later | other.first | other.later)

  def feature: Feature = {
    val all = (first | later) & ~(NaN | NullWord)
    if (all == 0) Value(if (((first | later) & NullWord) != 0) "string" else "float64")
    else if (all == Bool) Value("bool")
    else if (only(all, Numbers)) SeenTypes.number(first, later).getOrElse(Value("string"))
    else if (only(all, Numbers | Infinite)) Value("float64")
    else Value("string")
  }
}

private final class CsvTypeSampler(options: CsvOptions) extends TypeSampler[Vector[CsvColumn]] {
  override def read(content: Content): Iterator[Vector[CsvColumn]] = survey(CsvTable(content, options))

  override def divide(head: Content): Option[SplitRule[Vector[CsvColumn]]] = CsvTable.divide(head, options, survey)

  override def merge(first: Vector[CsvColumn], later: Vector[CsvColumn]): Vector[CsvColumn] = {
    val byName = mutable.LinkedHashMap(first.map(column => column.name -> column): _*)
    for (column <- later) byName(column.name) = byName.get(column.name).fold(column)(_.and(column))
    byName.values.toVector
  }

  private def survey(table: CsvTable): Iterator[Vector[CsvColumn]] = {
    val cells = table.layout.columns.map { case (name, at) => new Cell(table, name, at) }.toArray
    val kinds = new Array[Int](cells.length)
    while ((table.offset <= table.content.budget || table.count == 0) && table.next()) {
      var index = 0
      while (index < cells.length) {
        if ((kinds(index) & Text) == 0 && cells(index).load()) kinds(index) |= cells(index).kind
        index += 1
      }
    }
    Iterator.single(table.layout.columns.zip(kinds).map { case ((name, _), seen) => CsvColumn(name, seen, 0) })
  }
}
