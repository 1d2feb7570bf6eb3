package io.github.sparkhf.write.plan

import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.hub.http.Page
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.task.WrittenFile

/**
 * A dataset as a change will leave it, on which the next part of the same commit is planned. The new data files cannot
 * be read yet, but their sizes are known.
 *
 * @param written
 *   the change's files, in its order
 * @param features
 *   those of the files, by path, if a later part may ask for them
 */
private[write] final class PendingSnapshot(
    base: Snapshot,
    change: Change,
    written: Seq[WrittenFile],
    private val features: Map[String, Features] = Map.empty
) extends Snapshot {
  private val texts = change.texts.map { case (path, text) => path -> LosslessText.encode(text) }.toMap
  private val added: Map[String, DataFile] = {
    val sizes = change.files.map { case (path, content) => path -> content.size } ++
      texts.map { case (path, bytes) => path -> bytes.length.toLong }
    sizes.map { case (path, size) => path -> DataFile(path, size, "pending") }.toMap
  }
  private val gone = change.deletes.toSet ++ added.keys
  private val writtenByPath = change.files.map(_._1).zip(written).toMap

  /** The file as a task wrote it, if it is not published yet. */
  def unpublished(file: DataFile): Option[WrittenFile] = (writtenByPath.get(file.path), base) match {
    case (None, earlier: PendingSnapshot) => earlier.unpublished(file)
    case (found, _) => found
  }

  override def name: String = base.name

  override def commit: Option[String] = base.commit

  override def list(folder: String): Seq[DataFile] = changed(folder, base.list(folder))

  override def firstFiles(folder: String): Page[DataFile] = {
    val page = base.firstFiles(folder)
    Page(changed(folder, page.items), page.isLast)
  }

  private def changed(folder: String, files: Seq[DataFile]): Seq[DataFile] =
    files.filterNot(file => gone(file.path)) ++ added.values.filter(file => FileNames.isInside(file.path, folder))

  override def find(paths: Seq[String]): Seq[DataFile] = base.find(paths.filterNot(gone)) ++ paths.flatMap(added.get)

  override def readAll(file: DataFile): Array[Byte] = texts.getOrElse(file.path, base.readAll(file))

  override def source: FileSource = base.source
}

private[write] object PendingSnapshot {

  /** The features of a file that cannot be read yet. */
  def featuresOf(snapshot: Snapshot, file: DataFile): Option[Features] = snapshot match {
    case pending: PendingSnapshot => pending.features.get(file.path)
    case _ => None
  }
}
