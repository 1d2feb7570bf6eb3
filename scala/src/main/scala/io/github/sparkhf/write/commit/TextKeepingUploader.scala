package io.github.sparkhf.write.commit

import java.io.ByteArrayOutputStream
import java.io.ObjectInputStream

import org.apache.spark.TaskContext

import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Upload
import io.github.sparkhf.hub.upload.Uploader

/**
 * Uploads text files, and also hands the driver the content of small ones. The Hub may want those inside the commit,
 * but it decides by their paths, which only the driver knows.
 */
private final class TextKeepingUploader(inner: Uploader) extends Uploader {
  import TextKeepingUploader._

  private var bytesLeft = MostBytes

  override def start(traffic: Traffic): Upload = new KeepingUpload(inner.start(traffic), synchronized(bytesLeft))

  private def reserve(bytes: Int): Boolean = synchronized {
    val fits = bytes <= bytesLeft
    if (fits) bytesLeft -= bytes
    fits
  }

  /** The nth task gets an nth of the room, so that the driver's memory is safe however many there are. */
  private def readObject(in: ObjectInputStream): Unit = {
    in.defaultReadObject()
    for (task <- Option(TaskContext.get())) bytesLeft = MostBytes / (task.partitionId() + 1)
  }

  private final class KeepingUpload(upload: Upload, room: Int) extends Upload {
    private var kept = Option(new ByteArrayOutputStream)

    override def write(byte: Int): Unit = write(Array(byte.toByte), 0, 1)

    override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = {
      upload.write(bytes, offset, length)
      kept = kept.filter(length <= room - _.size)
      kept.foreach(_.write(bytes, offset, length))
    }

    override def finish(): StoredObject = {
      val stored = upload.finish()
      kept match {
        case Some(content) if reserve(content.size) =>
          stored.copy(text = Some(LosslessText.decode(content.toByteArray)))
        case _ => stored
      }
    }

    override def close(): Unit = upload.close()
  }
}

private object TextKeepingUploader {

  /** The Hub takes no larger file into Git. */
  private val MostBytes = 10 << 20
}
