package io.github.sparkhf.write.plan

import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.Snapshot

/** A dataset seen as holding just these files: none, some of its own, or those that it will hold after a write. */
private[write] final class InMemorySnapshot(
    base: Snapshot,
    files: Seq[DataFile],
    contents: Map[DataFile, Array[Byte]] = Map.empty
) extends Snapshot {
  private lazy val byPath = files.map(file => file.path -> file).toMap

  override def name: String = base.name

  override def commit: Option[String] = base.commit

  override def list(folder: String): Seq[DataFile] = files.filter(file => FileNames.isInside(file.path, folder))

  override def find(paths: Seq[String]): Seq[DataFile] = paths.flatMap(byPath.get)

  override def readAll(file: DataFile): Array[Byte] = contents.getOrElse(file, base.readAll(file))

  override def source: FileSource = base.source
}
