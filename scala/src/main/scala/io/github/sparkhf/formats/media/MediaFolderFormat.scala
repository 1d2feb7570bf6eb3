package io.github.sparkhf.formats.media

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.archive.Zip
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.DataFormat
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.ResolvedSplit
import io.github.sparkhf.errors.MediaErrors
import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.columns.Schemas
import io.github.sparkhf.formats.parsing.TextSchema
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/**
 * Folders of images, sounds and the like: a row for each file, or for each row of the metadata files.
 *
 * @param formats
 *   gives the formats that read the metadata files
 */
final class MediaFolderFormat private (column: String, feature: Feature, formats: String => Format) extends Format {
  override val options: Seq[String] =
    Seq("drop_labels", "drop_metadata", "metadata_filenames", "decode_num_threads", StoredSchemas.MergeOption)

  override def open(context: FormatContext): FormatReader = new MediaFolderReader(context, column, feature, formats)
}

object MediaFolderFormat {

  /** Each kind of folder, under the name that `datasets` has for it. */
  def all(formats: String => Format): Map[String, Format] = {
    val plain = Seq("image", "audio", "video", "pdf", "mesh", "nifti").map { column =>
      s"${column}folder" -> new MediaFolderFormat(column, Feature.Named(column.capitalize), formats)
    }
    val structures = Seq("pdb", "mmcif").map { name =>
      name -> new MediaFolderFormat("structure", Feature.Named("BioStructure", Json.obj("format" -> name)), formats)
    }
    (plain ++ structures).toMap
  }
}

private final class MediaFolderReader(
    context: FormatContext,
    column: String,
    feature: Feature,
    formats: String => Format
) extends FormatReader {
  import MediaFolderReader._

  private val snapshot = context.snapshot
  private val formatName = context.splits.head.format.name
  private val dropLabels = context.options.flag("drop_labels")
  private val dropsMetadata = context.options.flag("drop_metadata").contains(true)
  private val metadataNames = context.options.value("metadata_filenames") match {
    case Some(names) => names.itemsOrSelf.map(_.asText)
    case None => DataFormat.MetadataFileNames
  }

  private val own = context.splits.map(split => split.name -> new Inventory(snapshot, split, metadataNames)).toMap

  /** Labels and columns are those of all splits. A broken one is left out. */
  private lazy val all: Seq[Inventory] = context.config.splitNames.flatMap { name =>
    own.get(name).orElse(OtherSplit.unlessBroken(new Inventory(snapshot, context.config.split(name), metadataNames)))
  }

  // As in `datasets`, the folders outrank `dataset_info`, which may be stale.
  private val chosenFeatures = if (TextSchema.choosesFeatures(context)) context.features else None
  private val declared = context.userSchema.map(Schemas.nullable).orElse(chosenFeatures.map(FeatureTypes.schemaOf))
  private val columns = MetadataColumns(column)

  private val shared: SharedMetadata =
    if (dropsMetadata || own.values.forall(_.split.metadataAbove.isEmpty)) SharedMetadata.Empty
    else {
      val above = all.filter(_.metadata.isEmpty).flatMap(_.metadataAbove).distinct
      // The same table is often there in several formats.
      val ofOneKind = above.filter(_.name == above.head.name)
      if (ofOneKind.isEmpty) SharedMetadata.Empty
      else SharedMetadata.read(new MetadataFiles(context, ofOneKind, formats), all, columns, feature)
    }

  private val metadata: Option[(MetadataFiles, FormatReader)] = {
    val ownItems = context.splits.flatMap(split => metadataOf(own(split.name))).distinct
    val items = if (dropsMetadata) Nil else if (ownItems.nonEmpty) ownItems else all.flatMap(metadataOf).take(1)
    if (items.isEmpty) None
    else {
      val files = new MetadataFiles(context, items, formats)
      Some(files -> openMetadata(files))
    }
  }

  /** As in `datasets`, a split has labels if it and the splits before it show two folders at one depth. */
  private lazy val labelledSplits: Set[String] = all.indices.collect {
    case index if hasLabels(all.take(index + 1)) => all(index).split.name
  }.toSet

  override val schema: StructType = {
    val base = declared.orElse(metadata.map(found => columns.present(found._2.schema, feature))).getOrElse {
      val label = if (hasLabels(all)) Seq(LabelColumn -> Feature.ClassLabel(folderNames)) else Nil
      FeatureTypes.schemaOf(Features((column -> feature) +: label))
    }
    val unnamed = Features(Seq(column -> feature)) +: chosenFeatures.toSeq
    if (context.userSchema.isEmpty) base else unnamed.foldLeft(base)(FeatureTypes.annotate)
  }

  /** For each metadata file, the size of the media beneath it. */
  private val weights: Map[String, Long] = own.values
    .filter(usesMetadata)
    .flatMap { inventory =>
      val sizes = inventory.media.flatMap { item =>
        item.folder.split('/').inits.map(_.map(_ + "/").mkString.stripPrefix("/") -> item.blob.range.length)
      }
      val beneath = sizes.groupBy(_._1).map { case (folder, found) => folder -> found.map(_._2).sum }
      metadataOf(inventory).map(item => item.path -> (beneath.getOrElse(item.folder, 0L) + item.blob.range.length))
    }
    .toMap

  for (inventory <- own.values if !usesMetadata(inventory)) {
    val hasColumn = schema.exists(field => field.name == column && PendingRow.canHoldMedia(field.dataType))
    if (!hasColumn && context.userSchema.isEmpty)
      throw MediaErrors.splitWithoutMetadata(snapshot.name, inventory.split.name, column)
    for (field <- schema.find(_.name == column) if !PendingRow.canHoldMedia(field.dataType))
      throw MediaErrors.wrongMediaColumnType(column)
  }

  /**
   * A metadata file is given a larger size, so that the scan cuts it into as many parts as its media deserve. Each part
   * reads it anew, which limits their number.
   */
  override def files(split: ResolvedSplit): Seq[DataFile] = {
    val inventory = own(split.name)
    if (!usesMetadata(inventory)) inventory.looseFiles ++ inventory.archives
    else
      metadata.get._1.find(metadataOf(inventory).map(_.path)).map { file =>
        val parts = weights(file.path) / math.max(1L, MediaPerMetadataByte * file.size)
        file.copy(size = math.max(file.size, math.min(weights(file.path) / PartBytes, parts) * PartBytes))
      }
  }

  override def weight(file: DataFile): Long = weights.getOrElse(file.path, file.size)

  override def isSplittable(file: DataFile): Boolean = weights.contains(file.path) || Zip.isZip(file.name)

  override def prunesStructs: Boolean = true

  override def indexesRows: Boolean = true

  override def share(wanted: StructType): Double = if (PendingRow.wantsBytes(wanted)) 1.0 else 0.0

  override def expansion(wanted: StructType): Double = if (PendingRow.wantsBytes(wanted)) 2.0 else 1.0

  override def decoder(request: ScanRequest): Decoder = {
    val described = metadata.map { case (files, reader) =>
      val stored = columns.needed(request.columns, reader.schema)
      def decoderOf(wanted: StructType) = reader.decoder(ScanRequest(wanted, Condition.Always, None, rowIndex = false))
      val media = if (PendingRow.wantsBytes(request.columns)) Some(blobs) else None
      val byPath = files.files.map(file => file.path -> file).toMap
      new MetadataRows(
        byPath,
        files.source,
        columns,
        stored,
        decoderOf(stored),
        decoderOf(new StructType()),
        shared,
        media
      )
    }
    val labels = if (metadata.isEmpty && !dropLabels.contains(true)) folderLabels else None
    new MediaFolderDecoder(request, formatName, column, labels, described)
  }

  private def folderLabels: Option[Labels] = schema.find(_.name == LabelColumn).map { field =>
    val names = FeatureTypes.featureOf(field).collect { case Feature.ClassLabel(found) => found }
    val splits = if (declared.isEmpty) labelledSplits else namedSplits(names)
    Labels(field.dataType, names.getOrElse(folderNames), splits)
  }

  /** Declared classes also label a split that is read alone, if its folders bear their names. */
  private def namedSplits(names: Option[Seq[String]]): Set[String] = {
    val known = names.toSet.flatten
    labelledSplits ++ own.filter(_._2.media.forall(_.label.exists(known))).keys
  }

  /** All that a metadata file may name. */
  private lazy val blobs: Broadcast[Map[String, Blob]] = {
    val members = own.values.flatMap(_.members).toVector
    val unpacked = members.flatMap(item => item.unpackedPath.map(_ -> item.blob))
    val folders = own.values.flatMap(metadataOf).filter(_.blob.member.isEmpty).map(_.folder.stripSuffix("/")).toVector
    val loose = folders.distinct.sortBy(_.length).flatMap(snapshot.list).map(Item(_))
    SparkSession.active.sparkContext.broadcast(
      (unpacked ++ (members ++ loose).map(item => item.path -> item.blob)).toMap
    )
  }

  private def folderNames = all.flatMap(_.media).flatMap(_.label).distinct.sorted(Glob.codePointOrder)

  private def metadataOf(inventory: Inventory): Seq[Item] =
    if (inventory.metadata.nonEmpty) inventory.metadata
    else inventory.metadataAbove.filter(item => shared.describes(inventory.split.name, item.path))

  private def usesMetadata(inventory: Inventory): Boolean = metadata.nonEmpty && metadataOf(inventory).nonEmpty

  private def hasLabels(splits: Seq[Inventory]): Boolean =
    if (splits.exists(metadataOf(_).nonEmpty)) false
    else if (dropLabels.nonEmpty) dropLabels.contains(false)
    else {
      val media = splits.flatMap(_.media)
      val depths = media.map(_.path.count(_ == '/')).distinct
      media.flatMap(_.label).distinct.size > 1 && depths.size == 1
    }

  private def openMetadata(files: MetadataFiles): FormatReader = {
    val inferred = files.open(None, None)
    if (columns.present(inferred.schema, feature) == inferred.schema)
      throw MediaErrors.noFileNameColumn(snapshot.name, files.files.head.path, inferred.schema.fieldNames.toSeq)
    declared.map(columns.required(_, inferred.schema)) match {
      case None => inferred
      case Some(required) if context.userSchema.nonEmpty => files.open(Some(required), None)
      case Some(required) => files.open(None, Some(FeatureTypes.featuresOf(required)))
    }
  }
}

private object MediaFolderReader {
  val LabelColumn = "label"

  private val PartBytes = 2L << 20
  private val MediaPerMetadataByte = 20L
}
