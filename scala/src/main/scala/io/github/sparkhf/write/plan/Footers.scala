package io.github.sparkhf.write.plan

import io.github.sparkhf.dataset.features.FeatureJson
import io.github.sparkhf.dataset.features.FeatureTypes
import io.github.sparkhf.dataset.features.Features
import io.github.sparkhf.hub.Traffic
import io.github.sparkhf.read.format.Damage
import io.github.sparkhf.read.parquet.Footer
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot

/** What a dataset's Parquet files say of themselves, for when its card does not. */
private object Footers {
  private val TailBytes = 64L << 10

  def features(snapshot: Snapshot, file: DataFile): Features = {
    val footer = read(snapshot, file)
    val embedded = footer.properties.get(FeatureJson.MetadataKey).flatMap(FeatureJson.fromFileMetadata)
    FeatureTypes.featuresOf(embedded.foldLeft(footer.schema.sparkType)(FeatureTypes.annotate))
  }

  def size(snapshot: Snapshot, file: DataFile): Size = {
    val groups = read(snapshot, file).rowGroups
    Size(groups.map(_.rows).sum, groups.flatMap(_.chunks).map(_.getMeta_data.getTotal_uncompressed_size).sum, file.size)
  }

  private def read(snapshot: Snapshot, file: DataFile): Footer =
    Damage.reported(file, snapshot.name, "parquet")(Footer.read(snapshot.source, file, TailBytes, new Traffic))
}
