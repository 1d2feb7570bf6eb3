package io.github.sparkhf.formats.parsing

import java.io.BufferedInputStream
import java.io.InputStream

import scala.annotation.tailrec

import org.apache.commons.io.IOUtils

import io.github.sparkhf.archive.Compression
import io.github.sparkhf.archive.Tar
import io.github.sparkhf.archive.TarMember
import io.github.sparkhf.archive.Zip
import io.github.sparkhf.archive.ZipMember
import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.dataset.DataFormat
import io.github.sparkhf.errors.TextErrors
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

  /** As far as the name tells. If the content then forbids it, the first part takes all rows. */
  def isSplittable(file: DataFile): Boolean =
    if (Zip.isZip(file.name)) file.size > 2 * MemberBatchBytes
    else encoding.isPlain && !Compression.hasExtension(file.name) && !Tar.isTar(file.name)

  /** Plans the part's reads now, and parses when the result is called. */
  def prepare[A](part: FilePart, input: PartInput, reading: TextParser[A], quota: Quota): () => Iterator[A] = {
    val file = part.file
    val place = s"File '${file.path}' of '$dataset'"

    def stored(): InputStream = {
      val needed = math.min(file.size, if (Compression.hasExtension(file.name)) quota.bytes / 2 else quota.bytes)
      new OpenEndedStream(input, file, 0L, needed + HeadBytes, needed / 2 + HeadBytes)
    }

    def whole(): () => Iterator[A] = {
      val stream = stored()
      if (Tar.isTar(file.name)) () => tarred(input.closeWithPart(new Tar(stream)), file, input, reading, quota)
      else () => reading.read(input.closeWithPart(unpacked(file.path, place, stream, quota)))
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
    else if (part.isWhole) whole()
    else division.map(divided).getOrElse(if (part.start == 0) whole() else () => Iterator.empty)
  }

  private def zipped[A](part: FilePart, input: PartInput, reading: TextParser[A], quota: Quota): () => Iterator[A] = {
    val all = Zip.members(input.source, part.file, input.traffic)
    val fitting = all.filter(member => isOfFormat(member.path))
    val members = if (fitting.nonEmpty) fitting else all
    // Parts share the members out as if they were stored in the order they are read.
    val offsets = members.scanLeft(0L)(_ + _.range.length)
    val own = members.zip(offsets).filter { case (_, offset) => part.start <= offset && offset < part.end }
    val count = own.scanLeft(0L)(_ + _._1.size).takeWhile(_ < quota.bytes).size
    quota.leftRows ||= count < own.size
    // Batches bound the blocks that are held when the two orders differ.
    val batches = own.take(count).groupBy(_._2 / MemberBatchBytes).toVector.sortBy(_._1).map(_._2.map(_._1))

    // One member is open at a time, however many there are.
    var current = Option.empty[Content]
    input.closeWithPart[AutoCloseable](() => current.foreach(_.close()))

    def plan(batch: Vector[ZipMember]): Iterator[() => Iterator[A]] = {
      val streams = input.plan(part.file, batch.map(member => Seq(Seq(member.range))))
      batch.iterator.zip(streams.iterator).map { case (member, stage) =>
        () => {
          current.foreach(_.close())
          current = Some(unpacked(member.path, placeOf(member.path, part.file), member.open(stage.head), quota))
          reading.read(current.get)
        }
      }
    }

    val first = batches.headOption.map(plan)
    () => (first.iterator ++ batches.iterator.drop(1).map(plan)).flatMap(_.flatMap(_()))
  }

  /** The members come in the order they are stored, since a compressed archive cannot be read in any other. */
  private def tarred[A](
      tar: Tar,
      file: DataFile,
      input: PartInput,
      reading: TextParser[A],
      quota: Quota
  ): Iterator[A] = {
    var current = Option.empty[Content]
    input.closeWithPart[AutoCloseable](() => current.foreach(_.close()))
    var others = Vector.empty[String]

    @tailrec def nextMember(): Option[TarMember] =
      if (current.nonEmpty && quota.spent > quota.bytes) {
        quota.leftRows ||= tar.next().nonEmpty
        None
      } else
        tar.next() match {
          case Some(member) if isHidden(member.path) => nextMember()
          case Some(member) if !isOfFormat(member.path) =>
            if (others.size < OthersNamed) others :+= member.path
            nextMember()
          case None if current.isEmpty && others.nonEmpty =>
            throw TextErrors.noMemberOfFormat(s"File '${file.path}' of '$dataset'", format, others)
          case found => found
        }

    Iterator.continually(if (quota.leftRows) None else nextMember()).takeWhile(_.nonEmpty).flatMap { found =>
      val member = found.get
      current.foreach(_.close())
      current = Some(unpacked(member.path, placeOf(member.path, file), tar.open(member), quota))
      reading.read(current.get)
    }
  }

  private def placeOf(member: String, archive: DataFile): String =
    s"Member '$member' of file '${archive.path}' of '$dataset'"

  private def isOfFormat(path: String): Boolean = DataFormat.fits(DataFormat(format), baseName(path))

  private def unpacked(name: String, place: String, stored: InputStream, quota: Quota): Content = {
    lazy val content: Content =
      new Content(name, place, encoding.toUtf8(Compression.open(stored, name), content.at(_)), quota, () => 0L)
    content
  }
}

object TextFiles {
  private val OthersNamed = 10
  private val HeadBytes = 64L << 10
  private val MemberBatchBytes = 32L << 20

  def apply(context: FormatContext, format: String): TextFiles =
    TextFiles(context.snapshot.name, format, Encoding(context.options))

  /** As `datasets` leaves out `.DS_Store` and `__MACOSX/`. */
  private def isHidden(path: String): Boolean =
    path.split('/').exists(segment => segment != "." && segment.startsWith(".") || segment.startsWith("__"))
}
