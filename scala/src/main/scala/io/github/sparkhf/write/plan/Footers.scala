package io.github.sparkhf.write.plan

import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.formats.parquet.SchemaNode
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureJson
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.StoredTypes

/** What a dataset's Parquet files say of themselves, for when its card does not. */
private object Footers {
  private val TailBytes = 64L << 10

  def features(snapshot: Snapshot, file: DataFile): Features = {
    val footer = read(snapshot, file)
    val embedded = footer.properties.get(FeatureJson.MetadataKey).flatMap(FeatureJson.fromFileMetadata)
    Features(footer.schema.root.fields.map { case (name, node) =>
      name -> embedded.flatMap(_.get(name)).filter(FeatureTypes.fits(_, node.sparkType)).getOrElse(featureOf(node))
    })
  }

  def size(snapshot: Snapshot, file: DataFile): Size = {
    val groups = read(snapshot, file).rowGroups
    Size(groups.map(_.rows).sum, groups.flatMap(_.chunks).map(_.getMeta_data.getTotal_uncompressed_size).sum, file.size)
  }

  /** As `datasets` infers it. Once it is in the card, the old files are cast to it, which must change nothing. */
  private def featureOf(node: SchemaNode): Feature = node match {
    case leaf: SchemaNode.Leaf => leaf.kind.dtype.fold(StoredTypes.ofType(leaf.sparkType))(Feature.Value(_))
    case SchemaNode.Struct(fields, _) => Features(fields.map { case (name, field) => name -> featureOf(field) })
    case SchemaNode.Repeated(element, _, _) => Feature.ListOf(featureOf(element))
  }

  private def read(snapshot: Snapshot, file: DataFile): Footer =
    DecodeErrors.reported(file.path, snapshot.name, "parquet")(
      Footer.read(snapshot.source, file, TailBytes, new Traffic)
    )
}
