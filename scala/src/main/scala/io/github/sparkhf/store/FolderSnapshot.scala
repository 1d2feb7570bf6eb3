package io.github.sparkhf.store

import java.io.FileNotFoundException
import java.io.IOException
import java.util.UUID

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.FileStatus
import org.apache.hadoop.fs.LocalFileSystem
import org.apache.hadoop.fs.Path
import org.apache.spark.util.SerializableConfiguration

import io.github.sparkhf.common.Hadoop
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.errors.PathErrors
import io.github.sparkhf.hub.http.Traffic

/** A dataset folder on a local or Hadoop file system. */
final class FolderSnapshot(folder: Path, conf: Configuration) extends ListingSnapshot {
  private val fileSystem = folder.getFileSystem(conf)
  private val root = fileSystem.makeQualified(folder)

  override def name: String = root.toString

  override def commit: Option[String] = None

  override val source: FileSource = new FolderSource(name, new SerializableConfiguration(conf))

  def exists: Boolean = FolderSource.reported(root)(fileSystem.exists(root))

  override def changeStamp(file: DataFile): Option[String] = Hadoop.changeTime(FolderSource.locate(root, file.path))

  // `listFiles` would start a process for each local file, to learn permissions that we do not need.
  override protected def fetchListing(folder: String): Vector[DataFile] = {
    val path = FolderSource.locate(root, folder)
    FolderSource.ifPresent(path)(fileSystem.listStatus).toVector.flatten.filter(_.getPath != path).flatMap { status =>
      val child = (if (folder.isEmpty) "" else folder + "/") + status.getPath.getName
      if (status.isFile) Vector(FolderSource.dataFile(child, status))
      else if (status.getPath.getName == ".git") Vector.empty
      else fetchListing(child)
    }
  }

  override protected def fetchFiles(paths: Seq[String]): Seq[DataFile] =
    for {
      path <- paths if !path.split('/').contains("..")
      status <- FolderSource.ifPresent(FolderSource.locate(root, path))(fileSystem.getFileStatus) if status.isFile
    } yield FolderSource.dataFile(path, status)
}

private final class FolderSource(root: String, conf: SerializableConfiguration) extends FileSource {
  override val id: String = UUID.randomUUID().toString

  override def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] = {
    val path = FolderSource.locate(new Path(root), file.path)
    val fileSystem = FolderSource.reported(path)(path.getFileSystem(conf.value)) match {
      // Hadoop's checksum files cannot be named for every file, and go stale when another program replaces one.
      case local: LocalFileSystem => local.getRaw
      case other => other
    }
    val bytes = new Array[Byte](length)
    try
      FolderSource.reported(path) {
        val stream = fileSystem.open(path)
        try stream.readFully(offset, bytes)
        finally stream.close()
      }
    finally {
      val now = FolderSource.ifPresent(path)(fileSystem.getFileStatus).map(FolderSource.dataFile(file.path, _))
      if (!now.exists(_.version == file.version)) throw PathErrors.fileChanged(file.path, root)
    }
    traffic.requests.increment()
    traffic.bytes.add(length.toLong)
    bytes
  }
}

private object FolderSource {
  // Built from parts, since Hadoop would take a colon in a name for the end of a scheme.
  def locate(root: Path, path: String): Path =
    new Path(root.toUri.getScheme, root.toUri.getAuthority, s"${root.toUri.getPath}/$path")

  def dataFile(path: String, status: FileStatus): DataFile =
    DataFile(path, status.getLen, s"${status.getModificationTime}-${status.getLen}")

  def ifPresent[A](path: Path)(call: Path => A): Option[A] = reported(path) {
    try Some(call(path))
    catch { case _: FileNotFoundException => None }
  }

  /** To a decoder, a plain `IOException` would mean that the file is damaged. */
  def reported[A](path: Path)(call: => A): A =
    try call
    catch { case failure: IOException => throw DatasetErrors.fileSystemFailed(path.toString, failure) }
}
