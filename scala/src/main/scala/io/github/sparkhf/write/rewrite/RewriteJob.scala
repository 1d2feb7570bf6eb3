package io.github.sparkhf.write.rewrite

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api.Decoder
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.api.PreparedPart
import io.github.sparkhf.formats.api.ScanRequest
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.prefetch.Prefetcher
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.task.DatasetEncoding
import io.github.sparkhf.write.task.FileEncoding

/**
 * A column after the edit.
 *
 * @param origin
 *   the old column that it continues
 * @param keepsType
 *   whether the stored values of that column can stand for it as they are
 */
private final case class NewColumn(name: String, origin: Option[String], keepsType: Boolean, isUpdated: Boolean) {
  def isKept: Boolean = keepsType && origin.contains(name)
}

/** Decodes some of the old columns. */
private final case class OldColumns(schema: StructType, decoder: Decoder) {

  /** Starts the file's download, after those that the input already has. */
  def prepare(file: DataFile, input: PartInput): PreparedPart = {
    val part = decoder.prepare(FilePart(file, "", 0, file.size), input)
    input.markPlanned()
    part
  }
}

/**
 * What the rewrites of all files share. Travels to executors.
 *
 * @param oldNames
 *   the dataset's columns before the edit
 * @param continued
 *   the old columns that new ones continue
 * @param changing
 *   those of them that are renamed, widened or updated
 */
private final case class RewriteJob(
    source: FileSource,
    dataset: String,
    format: String,
    plan: ColumnPlan,
    columns: Seq[NewColumn],
    oldNames: Seq[String],
    continued: OldColumns,
    changing: OldColumns,
    encoding: FileEncoding,
    uploader: Uploader
) {
  val keepsColumns: Boolean = columns.forall(_.isKept) && columns.map(_.name) == oldNames

  /** Names the file if it turns out to be damaged. */
  def reading[A](file: DataFile)(work: => A): A = DecodeErrors.reported(file.path, dataset, format)(work)

  /** Lends an input with a queue of downloads of its own. */
  def withInput[A](traffic: Traffic)(read: PartInput => A): A = {
    val prefetcher = new Prefetcher(source, traffic, cautious = false, isMain = false, takesShare = true)
    val input = prefetcher.nextInput()
    try read(input)
    finally {
      prefetcher.close()
      input.close()
    }
  }
}

private object RewriteJob {
  def apply(dataset: LoadedDataset, plan: ColumnPlan, encoding: FileEncoding, uploader: Uploader): RewriteJob = {
    val old = dataset.reader.schema
    val oldFeatures = FeatureTypes.featuresOf(old)
    val features = encoding match {
      case described: DatasetEncoding => described.features
      case _ => FeatureTypes.featuresOf(plan.schema)
    }
    val columns = features.fields.toVector.map { case (name, feature) =>
      val origin = plan.originIn(old, Seq(name))
      val isAlike = origin.flatMap(oldFeatures.get).map(comparable).contains(comparable(feature))
      NewColumn(name, origin, isAlike && !plan.reshapes(Seq(name)), plan.updated.contains(name))
    }

    // A change of type that no value could make is refused here, before any task starts.
    for (field <- plan.schema) new OldValues(plan).field(old, Seq(field.name), field.dataType)

    def decoding(wanted: Seq[NewColumn]): OldColumns = {
      val origins = wanted.flatMap(_.origin).toSet
      val schema = StructType(old.filter(field => origins(field.name)))
      OldColumns(schema, dataset.reader.decoder(ScanRequest(schema, Condition.Always, None, rowIndex = false)))
    }
    RewriteJob(
      dataset.snapshot.source,
      dataset.snapshot.name,
      dataset.format,
      plan,
      columns,
      old.fieldNames.toVector,
      decoding(columns),
      decoding(columns.filter(column => column.isUpdated || !column.isKept)),
      encoding,
      uploader
    )
  }

  /** Spark and `datasets` describe the same stored timestamps (INT96) with different units and zones. */
  private def comparable(feature: Feature): Feature = feature match {
    case Feature.Value(DType.Timestamp(DType.Nanos, None)) => Feature.Value(DType.Timestamp(DType.Micros, Some("UTC")))
    case list: Feature.ListOf => list.copy(element = comparable(list.element))
    case struct: Features => struct.map(comparable)
    case _ => feature
  }
}
