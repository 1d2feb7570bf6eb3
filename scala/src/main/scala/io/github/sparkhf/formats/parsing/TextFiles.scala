package io.github.sparkhf.formats.parsing

import java.io.BufferedInputStream
import java.io.InputStream

import org.apache.commons.io.IOUtils

import io.github.sparkhf.archive.Compression
import io.github.sparkhf.archive.Tar
import io.github.sparkhf.archive.Zip
import io.github.sparkhf.archive.ZipListings
import io.github.sparkhf.archive.ZipMember
import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.dataset.DataFormat
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile

/** What a text format makes of a file: its rows, or a summary of their types. Travels to executors. */
trait TextParser[A] extends Serializable {
  def read(content: Content): Iterator[A]

  /** How the file that begins this way can be read in parts, if it can. */
  def divide(head: Content): Option[SplitRule[A]]
}

/**
 * @param earliest
 *   the search for a boundary starts no sooner, so that a header stays in the first part
 * @param readLater
 *   reads any part but the first
 */
final case class SplitRule[A](boundary: Boundary, earliest: Long, readLater: Content => Iterator[A])

/** Takes care of all that text formats share: compression, archives, encodings and parts. Travels to executors. */
final case class TextFiles(dataset: String, format: String, encoding: Encoding) {
  import TextFiles._

  /** Judges by the name. If the content turns out not to be splittable, the first part takes all rows. */
  def isSplittable(file: DataFile): Boolean =
    if (Zip.isZip(file.name)) file.size > 2 * MemberBatchBytes
    else encoding.isPlain && !Compression.hasExtension(file.name) && !Tar.isTar(file.name)

  /** Plans the part's reads now, and parses when the result is called. */
  def prepare[A](part: FilePart, input: PartInput, reading: TextParser[A], quota: Quota): () => Iterator[A] = {
    val file = part.file
    val isTar = Tar.isTar(file.name)
    val place = s"File '${file.path}' of '$dataset'"

    def stored(): InputStream = {
      val needed = math.min(file.size, if (Compression.hasExtension(file.name)) quota.bytes / 2 else quota.bytes)
      // A sample may take all of one member, and still not need the others.
      val isReadToEnd = () => quota.takesAll && !isTar
      new OpenEndedStream(input, file, 0L, needed + HeadBytes, needed / 2 + HeadBytes, isReadToEnd)
    }

    def whole(): () => Iterator[A] = {
      val stream = stored()
      () => reading.read(input.closeWithPart(unpacked(file.path, place, stream, quota)))
    }

    def tarred(): () => Iterator[A] = {
      val planned = stored()
      val reader = input.closeWithPart(new MemberReader(file, reading, quota))
      def open(stream: InputStream) = input.closeWithPart(new Tar(stream))
      () => {
        val members = new TarredTexts(isOfFormat, quota).members(open(planned), () => open(stored()))
        members.flatMap { case (path, stream) => reader.read(path, stream) }
      }
    }

    def division: Option[SplitRule[A]] = {
      val head = new BufferedInputStream(new OpenEndedStream(input, file, 0L, HeadBytes, 4 * HeadBytes))
      try {
        head.mark(Compression.SignatureBytes)
        val signature = new Array[Byte](Compression.SignatureBytes)
        IOUtils.read(head, signature)
        head.reset()
        if (Compression.isCompressed(signature)) None
        else reading.divide(new Content(file.path, place, head, quota, () => 0L))
      } finally head.close()
    }

    def divided(how: SplitRule[A]): () => Iterator[A] = {
      val start = if (part.start == 0) 0L else math.max(part.start, how.earliest)
      val stream = new PartStream(input, part.copy(start = start, end = math.max(part.end, how.earliest)), how.boundary)
      val content = new Content(file.path, place, stream, quota, () => stream.start)
      () => if (start == 0) reading.read(content) else how.readLater(content)
    }

    if (Zip.isZip(file.name)) zipped(part, input, reading, quota)
    else if (isTar) tarred()
    else if (part.isWhole) whole()
    else
      division match {
        case Some(rule) => divided(rule)
        case None if part.start == 0 => whole()
        case None => () => Iterator.empty
      }
  }

  private def zipped[A](part: FilePart, input: PartInput, reading: TextParser[A], quota: Quota): () => Iterator[A] = {
    val all = ZipListings(input.source, part.file, input.traffic)
    val fitting = all.filter(member => isOfFormat(member.path))
    val members = if (fitting.nonEmpty) fitting else all
    // Parts share the members out as if they were stored in the order they are read.
    val offsets = members.scanLeft(0L)(_ + _.range.length)
    val own = members.zip(offsets).filter { case (_, offset) => part.start <= offset && offset < part.end }
    val count = own.scanLeft(0L)(_ + _._1.size).takeWhile(_ < quota.bytes).size
    quota.leftRows ||= count < own.size
    // Batches bound the blocks that are held when the two orders differ.
    val batches = own.take(count).groupBy(_._2 / MemberBatchBytes).toVector.sortBy(_._1).map(_._2.map(_._1))

    val reader = input.closeWithPart(new MemberReader(part.file, reading, quota))

    def plan(batch: Vector[ZipMember]): Iterator[() => Iterator[A]] = {
      val streams = input.plan(part.file, batch.map(member => Seq(Seq(member.range))))
      batch.iterator.zip(streams.iterator).map { case (member, stage) =>
        () => reader.read(member.path, member.open(stage.head))
      }
    }

    val first = batches.headOption.map(plan)
    () => (first.iterator ++ batches.iterator.drop(1).map(plan)).flatMap(_.flatMap(_()))
  }

  /** Keeps one member of an archive open at a time, however many there are. */
  private final class MemberReader[A](archive: DataFile, reading: TextParser[A], quota: Quota) extends AutoCloseable {
    private var current = Option.empty[Content]

    def read(path: String, stored: InputStream): Iterator[A] = {
      close()
      val content = unpacked(path, s"Member '$path' of file '${archive.path}' of '$dataset'", stored, quota)
      current = Some(content)
      reading.read(content)
    }

    override def close(): Unit = current.foreach(_.close())
  }

  private def isOfFormat(path: String): Boolean = DataFormat.fits(DataFormat(format), baseName(path))

  private def unpacked(name: String, place: String, stored: InputStream, quota: Quota): Content = {
    lazy val content: Content =
      new Content(name, place, encoding.toUtf8(Compression.open(stored, name), content.at(_)), quota, () => 0L)
    content
  }
}

object TextFiles {
  private val HeadBytes = 64L << 10
  private val MemberBatchBytes = 32L << 20

  def apply(context: FormatContext, format: String): TextFiles =
    TextFiles(context.snapshot.name, format, Encoding(context.options))
}
