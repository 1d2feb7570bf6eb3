package io.github.sparkhf.store

import java.io.IOException
import java.nio.file.Files

import org.apache.commons.io.FileUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.FSDataInputStream
import org.apache.hadoop.fs.Path
import org.apache.hadoop.fs.RawLocalFileSystem

import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.errors.UnavailableException

class FailingFileSystem extends RawLocalFileSystem {
  override def open(path: Path, bufferSize: Int): FSDataInputStream = throw new IOException("Connection reset")
}

class FailingFileSystemSuite extends munit.FunSuite {
  test("a file system that fails does not make its file a damaged one") {
    val folder = Files.createTempDirectory("dataset")
    Files.write(folder.resolve("a.parquet"), Array[Byte](1))
    val conf = new Configuration
    conf.set("fs.file.impl", classOf[FailingFileSystem].getName)
    conf.setBoolean("fs.file.impl.disable.cache", true)
    val snapshot = new FolderSnapshot(new Path(folder.toUri), conf)

    try
      intercept[UnavailableException] {
        DecodeErrors.reported("a.parquet", snapshot.name, "parquet")(snapshot.readAll(snapshot.list("").head))
      }
    finally FileUtils.deleteDirectory(folder.toFile)
  }
}
