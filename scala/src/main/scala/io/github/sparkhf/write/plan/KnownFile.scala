package io.github.sparkhf.write.plan

import java.util.Locale

import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot

/** A file by its full address, which is the same from whichever folder of a bucket it is seen. */
private[write] final case class KnownFile(address: String, version: String)(val listed: DataFile)

private[write] object KnownFile {
  def of(snapshot: Snapshot, file: DataFile): KnownFile =
    KnownFile(addressOf(snapshot, file.path), file.version)(file)

  /** The Hub ignores case in the name of a repo or bucket, and nowhere else. */
  def addressOf(snapshot: Snapshot, path: String): String = {
    val store = storeOf(snapshot)
    s"$store${snapshot.name.drop(store.length)}/$path"
  }

  /** The repo or the whole bucket. */
  def storeOf(snapshot: Snapshot): String =
    snapshot.name.split('/').take(3).mkString("/").toLowerCase(Locale.ROOT)
}
