package io.github.sparkhf.filesystem

import java.io.EOFException
import java.io.IOException
import java.nio.ByteBuffer
import java.util.concurrent.Future
import java.util.function.IntFunction

import scala.annotation.tailrec

import org.apache.commons.io.IOUtils
import org.apache.hadoop.fs.FSExceptionMessages
import org.apache.hadoop.fs.FileSystem
import org.apache.hadoop.fs.StreamCapabilities

import io.github.sparkhf.compat.FileScans
import io.github.sparkhf.compat.VectoredRange
import io.github.sparkhf.compat.VectoredReads
import io.github.sparkhf.errors.FileSystemErrors.asHadoop
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.Prefetcher
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.TaskTraffic

/**
 * Reads one version of a file. It downloads ahead of a reader that goes straight on, and fetches only what is asked for
 * by one that jumps.
 *
 * @param lastBytes
 *   the end of the file or all of it, if that was fetched before it was opened
 * @param split
 *   the part that the reader is expected to keep to
 */
private[sparkhf] final class HubInputStream(
    readable: ReadableFile,
    private var lastBytes: Option[Future[Array[Byte]]],
    split: Option[FileScans.Split],
    statistics: FileSystem.Statistics
) extends VectoredReads
    with StreamCapabilities {
  import HubInputStream._

  private val file = readable.file
  private val endOfSplit = split.map(_.end)
  private var position = 0L
  private var isClosed = false

  private var window = Array.emptyByteArray
  private var windowStart = 0L
  private var ahead: Option[Download] = None
  private var headStart: Option[Download] = None
  private var isMostlyRead = false

  private var jumps = isColumnar(file)
  private var endOfLastRead = -1L

  /** The bytes read since the last long jump, and since the last jump of any length. */
  private var run, stretch = 0L

  override def getPos: Long = synchronized(position)

  override def seek(target: Long): Unit = synchronized {
    checkOpen()
    if (target < 0) throw new EOFException(FSExceptionMessages.NEGATIVE_SEEK)
    if (target > file.size) throw new EOFException(FSExceptionMessages.CANNOT_SEEK_PAST_EOF)
    position = target
  }

  override def seekToNewSource(target: Long): Boolean = false

  override def skip(count: Long): Long = synchronized {
    val skipped = math.max(0L, math.min(count, file.size - position))
    seek(position + skipped)
    skipped
  }

  override def available(): Int = synchronized {
    checkOpen()
    math.min(file.size - position, Int.MaxValue.toLong).toInt
  }

  override def read(): Int = {
    val one = new Array[Byte](1)
    if (read(one, 0, 1) < 0) -1 else one(0) & 0xff
  }

  override def read(target: Array[Byte], offset: Int, length: Int): Int = synchronized {
    checkOpen()
    validatePositionedReadArgs(position, target, offset, length)
    if (length == 0) 0
    else if (position == file.size) -1
    else {
      noteJumpTo(position)
      val count = asHadoop(copy(target, offset, math.min(length.toLong, file.size - position).toInt))
      position += count
      noteRead(position, count)
      count
    }
  }

  override def hasCapability(capability: String): Boolean = capability.equalsIgnoreCase("in:readvectored")

  /** All ranges are downloaded side by side, and are complete when this returns. */
  override protected def readRanges(ranges: Seq[VectoredRange], allocate: IntFunction[ByteBuffer]): Unit =
    synchronized {
      checkOpen()
      val inOrder = ranges.sortBy(_.offset)
      val wanted = inOrder.map(range => ByteRange(range.offset, range.offset + range.length))
      require(wanted.forall(_.length >= 0), "A range has a negative length")
      require(wanted.zip(wanted.drop(1)).forall { case (one, next) => one.end <= next.start }, "The ranges overlap")
      for (range <- wanted if !ByteRange(0, file.size).contains(range))
        throw new EOFException(s"Bytes ${range.start} to ${range.end} are not within ${file.path}")

      def fill(range: VectoredRange)(read: (Array[Byte], Int) => Unit): Unit = {
        val buffer = allocate(range.length)
        if (buffer.hasArray) read(buffer.array, buffer.arrayOffset + buffer.position())
        else {
          val bytes = new Array[Byte](range.length)
          read(bytes, 0)
          buffer.duplicate().put(bytes)
        }
        (buffer: java.nio.Buffer).limit(buffer.position() + range.length)
        range.complete(buffer)
      }
      wanted.headOption.foreach(first => claimHeadStart(first.start))
      val isAhead = wanted.headOption.exists { first =>
        val continuesRun = isNear(first.start) && (ahead.nonEmpty || goesStraightOn(first.length))
        continuesRun || isInHeadStart(first.start)
      }
      if (isAhead || wanted.size <= 1 || file.size <= SmallFileBytes)
        for (range <- inOrder) fill(range)(readFully(range.offset, _, _, range.length))
      else {
        val download = new Download(readable, wanted, isCautious = false).tiedToTask()
        try
          for (range <- inOrder) {
            noteJumpTo(range.offset)
            fill(range)((target, offset) => asHadoop(IOUtils.readFully(download.stream, target, offset, range.length)))
            noteRead(range.offset + range.length, range.length)
          }
        finally download.close()
      }
    }

  override def close(): Unit = synchronized {
    isClosed = true
    stopReadingAhead()
    window = Array.emptyByteArray
    headStart.foreach(_.close())
    headStart = None
  }

  private def checkOpen(): Unit = if (isClosed) throw new IOException(FSExceptionMessages.STREAM_IS_CLOSED)

  /** A reader that wants half of the bytes is served sooner by a download of all. */
  private def isNear(start: Long): Boolean =
    start >= endOfLastRead && start - endOfLastRead <= math.max(WindowBytes, stretch)

  /** The next read counts for no more than the run so far, since one large read says nothing of the next. */
  private def goesStraightOn(nextBytes: Long): Boolean = run + math.min(nextBytes, run) >= RunToReadAhead

  private def noteJumpTo(start: Long): Unit = if (start != endOfLastRead) {
    if (endOfLastRead < 0) jumps ||= start > file.size - FileEnd.UsualBytes
    else if (!isNear(start)) {
      jumps = true
      run = 0
      stopReadingAhead()
    }
    stretch = 0
  }

  private def noteRead(end: Long, count: Int): Unit = {
    endOfLastRead = end
    run += count
    stretch += count
    if (!isMostlyRead && run >= file.size / 2 && endOfSplit.getOrElse(file.size) - end <= NearTheEndBytes) {
      isMostlyRead = true
      ReadAhead.noteMostlyRead(file.size)
    }
    statistics.incrementBytesRead(count.toLong)
  }

  /** Copies at least one byte. */
  @tailrec private def copy(target: Array[Byte], offset: Int, length: Int): Int =
    if (position >= windowStart && position < windowStart + window.length) {
      val count = math.min(length.toLong, windowStart + window.length - position).toInt
      System.arraycopy(window, (position - windowStart).toInt, target, offset, count)
      count
    } else
      ahead.filter(_.skipTo(position)) match {
        case Some(download) => download.stream.read(target, offset, length)
        case None =>
          fetch(length)
          copy(target, offset, length)
      }

  private def fetch(length: Int): Unit = {
    val end = endOfSplit.filter(_ > position).getOrElse(file.size)
    // A reader goes past its split only to finish a line or a row group.
    if (ahead.exists(download => endOfSplit.contains(download.end) && position >= download.end)) {
      jumps = true
      run = 0
      stretch = 0
    }
    stopReadingAhead()
    // If reading ahead has failed, a read of the same bytes may still succeed, and otherwise tells why.
    val fetched = lastBytes.flatMap(TaskTraffic.resultIfAny(_))
    lastBytes = None
    if (fetched.isEmpty) claimHeadStart(position)
    if (fetched.nonEmpty) setWindow(file.size - fetched.get.length, fetched.get)
    else if (file.size <= SmallFileBytes) fetchWindow(0, file.size)
    else if (isInHeadStart(position)) useHeadStart()
    else if (position > file.size - FileEnd.UsualBytes) fetchWindow(file.size - FileEnd.UsualBytes, file.size)
    else if (!jumps || goesStraightOn(length.toLong))
      readAhead(position, math.max(end, position + length), isCautious = !jumps)
    else if (length > SmallFileBytes) readAhead(position, position + length, isCautious = false)
    else {
      val wanted =
        if (length >= WorthARequestBytes && stretch == 0) length.toLong
        else Seq(length.toLong, WindowBytes, 2 * stretch).max
      fetchWindow(position, math.min(position + wanted, file.size))
    }
  }

  /** Takes over a download that was begun before the file's turn. A reader of only the footer leaves it for the next. */
  private def claimHeadStart(offset: Long): Unit =
    if (headStart.isEmpty && split.forall(_.isFirst) && offset < file.size / 2)
      headStart = ReadAhead.takeHeadStart(readable)

  private def isInHeadStart(offset: Long): Boolean = headStart.exists(offset < _.end)

  private def useHeadStart(): Unit = {
    ahead = headStart
    headStart = None
  }

  private def fetchWindow(start: Long, end: Long): Unit = {
    val traffic = new Traffic
    TaskTraffic.cancelWhenKilled(traffic)
    try setWindow(start, readable.source.read(file, start, (end - start).toInt, traffic))
    finally traffic.cancel()
  }

  private def setWindow(start: Long, bytes: Array[Byte]): Unit = {
    windowStart = start
    window = bytes
  }

  private def readAhead(start: Long, end: Long, isCautious: Boolean): Unit = {
    val endInFile = math.min(end, file.size)
    if (start < endInFile)
      ahead = Some(new Download(readable, Seq(ByteRange(start, endInFile)), isCautious).tiedToTask())
  }

  private def stopReadingAhead(): Unit = {
    if (ahead.exists(_.isMostlyUnreadHeadStart)) ReadAhead.noteWasted()
    ahead.foreach(_.close())
    ahead = None
  }
}

private[filesystem] object HubInputStream {

  /** A file up to this size is fetched whole. */
  private val SmallFileBytes: Long = 1L << 20

  private val WindowBytes = 64L << 10
  private val WorthARequestBytes = 4096
  private val RunToReadAhead = 1L << 20

  /** This much has usually been asked for already, so the next file does not delay it. */
  private val NearTheEndBytes = Prefetcher.UsualWindowBytes

  def isColumnar(file: DataFile): Boolean = file.path.endsWith(".parquet") || file.path.endsWith(".orc")
}
