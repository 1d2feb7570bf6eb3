package io.github.sparkhf.write.plan

import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features

/** What a dataset's Parquet files say of themselves, for when its card does not. */
object Footers {
  private val TailBytes = 64L << 10

  /** Once they are in the card, the old files are cast to them, which must change nothing. */
  def features(snapshot: Snapshot, file: DataFile): Features = read(snapshot, file).schema.features

  def rows(snapshot: Snapshot, file: DataFile): Long = size(snapshot, file).rows

  private[write] def size(snapshot: Snapshot, file: DataFile): Size = {
    val groups = read(snapshot, file).rowGroups
    Size(groups.map(_.rows).sum, groups.flatMap(_.chunks).map(_.getMeta_data.getTotal_uncompressed_size).sum, file.size)
  }

  private def read(snapshot: Snapshot, file: DataFile): Footer =
    DecodeErrors.reported(file.path, snapshot.name, "parquet")(
      Footer.read(snapshot.source, file, TailBytes, new Traffic)
    )
}
