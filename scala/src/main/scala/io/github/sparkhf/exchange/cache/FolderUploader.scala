package io.github.sparkhf.exchange.cache

import java.io.BufferedOutputStream
import java.io.OutputStream
import java.nio.file.Files
import java.nio.file.Paths
import java.util.UUID

import org.apache.hadoop.fs.Path
import org.apache.spark.util.SerializableConfiguration

import io.github.sparkhf.errors.ExportErrors
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Upload
import io.github.sparkhf.hub.upload.Uploader

/** Stores files in an existing folder under random names, so that no attempt of a task touches another's. */
private[exchange] final class FolderUploader(folder: String, conf: SerializableConfiguration) extends Uploader {

  override def start(traffic: Traffic): Upload = new Upload {
    private val name = s"${UUID.randomUUID()}.arrow"
    private val out = new BufferedOutputStream(create(name), 1 << 16)
    private var size = 0L

    override def write(byte: Int): Unit = write(Array(byte.toByte))

    override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = {
      out.write(bytes, offset, length)
      size += length
    }

    override def finish(): StoredObject = {
      out.close()
      StoredObject(size, None, None, Some(name))
    }

    override def close(): Unit = out.close()
  }

  def create(name: String): OutputStream = {
    val path = new Path(folder, name)
    if (!FolderUploader.isLocal(path)) path.getFileSystem(conf.value).create(path)
    else if (Files.isDirectory(FolderUploader.local(path.getParent))) Files.newOutputStream(FolderUploader.local(path))
    else throw ExportErrors.cacheNotShared(folder)
  }
}

/** Hadoop's local file system would add a checksum file, and start a process, for each file. */
private[exchange] object FolderUploader {
  def isLocal(path: Path): Boolean = path.toUri.getScheme == "file"

  def local(path: Path): java.nio.file.Path = Paths.get(path.toUri.getPath)
}
