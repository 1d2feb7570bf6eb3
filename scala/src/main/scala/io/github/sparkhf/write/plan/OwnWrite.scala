package io.github.sparkhf.write.plan

import scala.collection.mutable

/** What a write of this process did to a dataset, so that it is not taken for another writer's change. */
private[write] final class OwnWrite(val target: String) {
  // A write is planned again whenever another gets ahead of it, so these hold the paths of every plan.
  private val addedHashes = mutable.Map.empty[String, Set[String]]
  private val removed = mutable.Set.empty[KnownFile]
  private var fileCount = 0
  private var isConfirmed = false

  def planned(state: DatasetState, change: Change): Unit = synchronized {
    val isEdit = change.editLog.nonEmpty || change.files.isEmpty
    // A statement's edit also replaces files of other splits, and its own may be replaced again at the same paths.
    fileCount = if (isEdit && state.request.keepsRows) 0 else change.files.size
    for ((path, content) <- change.files)
      addedHashes(KnownFile.addressOf(state.snapshot, path)) = content.hashes
    val replaced = change.deletes.toSet ++ change.files.map(_._1)
    val leaving = if (state.request.keepsRows || isEdit) Nil else state.ownFiles.diff(state.outsideDataDir)
    for (file <- leaving ++ state.configFiles.filter(file => replaced(file.path)))
      removed += KnownFile.of(state.snapshot, file)
  }

  def confirm(): Unit = synchronized { isConfirmed = true }

  def hasAdded(file: KnownFile): Boolean =
    synchronized(addedHashes.get(file.address).exists(own => own(file.version) || file.listed.xetHash.exists(own)))

  def hasRemoved(file: KnownFile): Boolean = synchronized(removed(file))

  /** A write that reported a failure may have landed all the same. */
  def hasLanded(files: Set[KnownFile]): Boolean = synchronized(isConfirmed) || files.exists(hasAdded)

  def hasLostFiles(files: Set[KnownFile]): Boolean = synchronized(isConfirmed && files.count(hasAdded) < fileCount)
}
