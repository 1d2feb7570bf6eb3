package io.github.sparkhf.write.plan

import scala.collection.mutable

import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot

/** A file by its full address, which is the same from whichever folder of a bucket it is seen. */
private[write] final case class KnownFile(address: String, version: String)(val xetHash: Option[String])

private[write] object KnownFile {
  def of(snapshot: Snapshot, file: DataFile): KnownFile =
    KnownFile(addressOf(snapshot, file.path), file.version)(file.xetHash)

  /** The Hub ignores case in the name of a repo or bucket, and nowhere else. */
  def addressOf(snapshot: Snapshot, path: String): String = {
    val store = storeOf(snapshot)
    s"$store${snapshot.name.drop(store.length)}/$path"
  }

  /** The repo or the whole bucket. */
  def storeOf(snapshot: Snapshot): String =
    snapshot.name.split('/').take(3).mkString("/").toLowerCase(java.util.Locale.ROOT)
}

/** What a write of this process did to a dataset, so that it is not taken for another writer's change. */
private[write] final class OwnWrite(val target: String) {
  // A write is planned again whenever another gets ahead of it, so these hold the paths of every plan.
  private val added = mutable.Set.empty[KnownFile]
  private val removed = mutable.Set.empty[KnownFile]
  private var fileCount = 0
  private var isConfirmed = false

  def planned(state: DatasetState, change: Change): Unit = synchronized {
    fileCount = change.files.size
    for ((path, content) <- change.files; hash <- content.sha256 ++ content.xetHash)
      added += KnownFile(KnownFile.addressOf(state.snapshot, path), hash)(None)
    val deleted = change.deletes.toSet
    val outside = state.outsideDataDir.toSet
    for (file <- state.ownFiles if deleted(file.path) || !state.request.keepsRows && !outside(file))
      removed += KnownFile.of(state.snapshot, file)
  }

  def confirm(): Unit = synchronized { isConfirmed = true }

  def hasAdded(file: KnownFile): Boolean =
    synchronized(added(file) || file.xetHash.exists(hash => added(KnownFile(file.address, hash)(None))))

  def hasRemoved(file: KnownFile): Boolean = synchronized(removed(file))

  /** A write that reported a failure may have landed all the same. */
  def hasLanded(files: Set[KnownFile]): Boolean = synchronized(isConfirmed) || files.exists(hasAdded)

  def hasLostFiles(files: Set[KnownFile]): Boolean = synchronized(isConfirmed && files.count(hasAdded) < fileCount)
}
