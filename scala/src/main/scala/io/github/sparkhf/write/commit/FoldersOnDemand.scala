package io.github.sparkhf.write.commit

import scala.collection.concurrent.TrieMap

import io.github.sparkhf.hub.http.Page
import io.github.sparkhf.store.BucketSnapshot
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.Snapshot

/**
 * A large dataset in a bucket, whose folders are listed as a write's plan asks for them. They may show commits that came
 * after the writer read the journal. Its claim then loses to those, and it plans again.
 *
 * @param isHidden
 *   chooses files that the plan must not see
 */
private final class FoldersOnDemand(base: BucketSnapshot, isHidden: DataFile => Boolean) extends Snapshot {
  private val byPath = TrieMap.empty[String, DataFile]
  @volatile private var hasListedRoot = false

  /** The files that have been listed or found so far, hidden ones too. */
  def seen: collection.Map[String, DataFile] = byPath

  override def name: String = base.name

  override def commit: Option[String] = None

  override def list(folder: String): Seq[DataFile] = {
    val files = shown(base.list(folder))
    hasListedRoot ||= folder.isEmpty
    files
  }

  override def firstFiles(folder: String): Page[DataFile] =
    if (hasListedRoot) Page(list(folder), isLast = true)
    else if (folder.isEmpty) Page(Nil, isLast = false)
    else Page(base.sample(folder), isLast = false)

  override def find(paths: Seq[String]): Seq[DataFile] = shown(base.find(paths))

  override def readAll(file: DataFile): Array[Byte] = base.readAll(file)

  override def source: FileSource = base.source

  private def shown(files: Seq[DataFile]): Seq[DataFile] = {
    for (file <- files) byPath(file.path) = file
    files.filterNot(isHidden)
  }
}
