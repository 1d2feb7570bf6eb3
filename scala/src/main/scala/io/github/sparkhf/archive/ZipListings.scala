package io.github.sparkhf.archive

import io.github.sparkhf.common.Cache
import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.Snapshot

/** The lists of members that this JVM has read, so that finding the format, the labels and the rows takes one. */
object ZipListings {
  private val BytesPerMember = 250L

  private val cache =
    new Cache[(String, String), Vector[ZipMember]](Runtime.getRuntime.maxMemory / 8, _.size * BytesPerMember)

  def apply(source: FileSource, file: DataFile, traffic: Traffic): Vector[ZipMember] =
    cache.get((source.id, file.path))(Zip.members(source, file, traffic))

  def apply(snapshot: Snapshot, file: DataFile): Vector[ZipMember] =
    DecodeErrors.reported(file.path, snapshot.name, "zip")(apply(snapshot.source, file, new Traffic))
}
