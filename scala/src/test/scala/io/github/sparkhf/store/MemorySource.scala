package io.github.sparkhf.store

import java.util.UUID
import java.util.concurrent.atomic.AtomicLong

import io.github.sparkhf.hub.http.Traffic

/** One file in memory, which counts what is read of it. */
final class MemorySource(content: Array[Byte]) extends FileSource {
  val file: DataFile = DataFile("file", content.length.toLong, "1")
  val bytesRead = new AtomicLong()

  override val id: String = UUID.randomUUID().toString

  override def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] = {
    bytesRead.addAndGet(length.toLong)
    content.slice(offset.toInt, offset.toInt + length)
  }
}
