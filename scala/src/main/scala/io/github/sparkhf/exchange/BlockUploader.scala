package io.github.sparkhf.exchange

import java.io.ByteArrayOutputStream

import org.apache.spark.TaskContext
import org.apache.spark.util.TaskFailureListener

import io.github.sparkhf.compat.Blocks
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Upload
import io.github.sparkhf.hub.upload.Uploader

/** Keeps small files on the executor's own disk, from where the driver can fetch them. It needs no shared folder. */
private final class BlockUploader extends Uploader {

  override def start(traffic: Traffic): Upload = new Upload {
    private val name = Blocks.newName()
    private var content = new ByteArrayOutputStream

    locally {
      val block = name
      val discard: TaskFailureListener = (_, _) => Blocks.remove(block)
      TaskContext.get().addTaskFailureListener(discard)
    }

    override def write(byte: Int): Unit = content.write(byte)

    override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = content.write(bytes, offset, length)

    override def finish(): StoredObject = {
      Blocks.put(name, content.toByteArray)
      StoredObject(content.size.toLong, None, None, Some(name))
    }

    override def close(): Unit = content = null
  }
}
