package io.github.sparkhf.filesystem

import java.io.IOException
import java.io.OutputStream

import org.apache.hadoop.fs.FSExceptionMessages
import org.apache.spark.TaskContext

import io.github.sparkhf.errors.FileSystemErrors.asHadoop
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.TaskTraffic

/** Uploads a file while it is written. The file appears, whole, when the stream is closed. */
private[sparkhf] final class HubOutputStream(caller: Caller, path: HubPath, overwrite: Boolean) extends OutputStream {
  private val traffic = new Traffic
  private var upload = Option(asHadoop(caller.startFile(path, overwrite).start(traffic)))
  private var failure: Option[Throwable] = None

  TaskTraffic.cancelWhenKilled(traffic)
  for (task <- Option(TaskContext.get())) task.addTaskFailureListener((_, error) => abandon(error))

  override def write(byte: Int): Unit = write(Array(byte.toByte), 0, 1)

  override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = synchronized {
    val open = upload.getOrElse(throw new IOException(FSExceptionMessages.STREAM_IS_CLOSED, failure.orNull))
    try asHadoop(open.write(bytes, offset, length))
    catch {
      case error: IOException =>
        abandon(error)
        throw error
    }
  }

  override def close(): Unit = synchronized {
    for (cause <- failure) throw new IOException(s"$path was not written: ${cause.getMessage}", cause)
    for (open <- upload)
      try caller.finishFile(path, asHadoop(open.finish()))
      finally release()
  }

  /** A file that lacks some of its bytes must never get its name. */
  private def abandon(cause: Throwable): Unit = synchronized {
    if (upload.nonEmpty) failure = Some(cause)
    release()
  }

  private def release(): Unit = {
    upload.foreach(_.close())
    upload = None
    traffic.cancel()
  }
}
