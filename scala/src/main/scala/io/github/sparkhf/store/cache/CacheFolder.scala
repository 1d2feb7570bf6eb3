package io.github.sparkhf.store.cache

import java.io.Closeable
import java.io.File
import java.io.FileOutputStream
import java.io.RandomAccessFile
import java.nio.ByteBuffer
import java.nio.file.Files
import java.nio.file.attribute.PosixFilePermissions
import java.util.concurrent.TimeUnit
import javax.crypto.Cipher
import javax.crypto.KeyGenerator
import javax.crypto.spec.IvParameterSpec

/**
 * The cache's files, one for each segment, in a folder that only its owner can enter.
 *
 * @param keyBits
 *   if given, files are encrypted as Spark's own are, with AES in counter mode. The key never leaves this JVM's memory
 */
private class CacheFolder(folder: File, keyBits: Option[Int]) {
  private val key = keyBits.map { bits =>
    val generator = KeyGenerator.getInstance("AES")
    generator.init(bits)
    generator.generateKey()
  }

  private var lastFreeBytes = 0L
  private var nextMeasurement = System.nanoTime()

  /** As of a moment ago, since a scan may ask thousands of times a second. */
  def freeBytes: Long = synchronized {
    if (System.nanoTime() - nextMeasurement >= 0) {
      lastFreeBytes = measureFreeBytes()
      nextMeasurement = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(100)
    }
    lastFreeBytes
  }

  /** Asks the nearest folder that exists, since this one is made by the first write. */
  private def measureFreeBytes(): Long =
    Iterator.iterate(folder)(_.getParentFile).takeWhile(_ != null).find(_.exists).fold(0L)(_.getUsableSpace)

  def write(number: Long, bytes: Array[Byte], start: Int, length: Int): Unit = {
    if (!folder.exists) create()
    val cipher = cipherAt(number, 0)
    val output = new FileOutputStream(fileOf(number))
    try
      // Java copies each write to native memory, which is quick while it fits the processor's cache.
      for (done <- 0 until length by Segment.PageBytes) {
        val size = math.min(Segment.PageBytes, length - done)
        cipher match {
          case Some(encrypting) => output.write(encrypting.update(bytes, start + done, size))
          case None => output.write(bytes, start + done, size)
        }
      }
    finally output.close()
  }

  /** @param position the start of a page */
  def open(number: Long, position: Int): Reader = new Reader(number, position)

  def delete(number: Long): Unit = fileOf(number).delete()

  final class Reader(number: Long, position: Int) extends Closeable {
    private val cipher = cipherAt(number, position)
    private val file = new RandomAccessFile(fileOf(number), "r")
    file.seek(position)

    def readNext(buffer: Array[Byte], size: Int): Unit = {
      file.readFully(buffer, 0, size)
      cipher.foreach(_.update(buffer, 0, size, buffer))
    }

    override def close(): Unit = file.close()
  }

  private def fileOf(number: Long): File = new File(folder, number.toString)

  /** Never makes Spark's own folder, two levels up, which Spark removes when it stops. */
  private def create(): Unit = synchronized {
    val path = folder.toPath
    folder.getParentFile.mkdir()
    val isPosix = path.getFileSystem.supportedFileAttributeViews.contains("posix")
    val ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"))
    if (!folder.exists) { if (isPosix) Files.createDirectory(path, ownerOnly) else Files.createDirectory(path) }
  }

  /** In counter mode, decrypting is the same as encrypting. A segment is written once, so no counter is used twice. */
  private def cipherAt(number: Long, position: Int): Option[Cipher] = key.map { secret =>
    val cipher = Cipher.getInstance("AES/CTR/NoPadding")
    val counter = ByteBuffer.allocate(16).putLong(number).putLong(position / 16L)
    cipher.init(Cipher.ENCRYPT_MODE, secret, new IvParameterSpec(counter.array))
    cipher
  }
}
