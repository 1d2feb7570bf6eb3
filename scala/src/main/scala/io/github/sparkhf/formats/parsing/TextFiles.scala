package io.github.sparkhf.formats.parsing

import java.io.BufferedInputStream
import java.io.IOException
import java.io.InputStream

import org.apache.commons.io.IOUtils

import io.github.sparkhf.archive.Compression
import io.github.sparkhf.archive.Zip
import io.github.sparkhf.archive.ZipMember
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

/** Takes care of all that text formats share: compression, zip archives, encodings and parts. Travels to executors. */
final case class TextFiles(dataset: String, format: String, encoding: Encoding) {
  import TextFiles._

  /** As far as the name tells. If the content then forbids it, the first part takes all rows. */
  def isSplittable(file: DataFile): Boolean =
    if (Zip.isZip(file.name)) file.size > 2 * MemberBatchBytes
    else encoding.isPlain && !Compression.hasExtension(file.name)

  /** Plans the part's reads now, and parses when the result is called. */
  def prepare[A](part: FilePart, input: PartInput, reading: TextParser[A], budget: Long): () => Iterator[A] = {
    val file = part.file
    val place = s"File '${file.path}' of '$dataset'"
    if (TarName.matcher(file.name).matches)
      throw new IOException(s"it is a tar archive. Store $format files alone, or in a zip archive")

    def whole(): () => Iterator[A] = {
      val needed = math.min(file.size, if (Compression.hasExtension(file.name)) budget / 2 else budget)
      val stored = new OpenEndedStream(input, file, 0L, needed + HeadBytes, needed / 2 + HeadBytes)
      () => reading.read(input.closeWithPart(unpacked(file.path, place, stored, budget)))
    }

    def division: Option[SplitRule[A]] = {
      val head = new BufferedInputStream(new OpenEndedStream(input, file, 0L, HeadBytes, 4 * HeadBytes))
      try {
        head.mark(Compression.SignatureBytes)
        val signature = new Array[Byte](Compression.SignatureBytes)
        IOUtils.read(head, signature)
        head.reset()
        if (Compression.isCompressed(signature)) None
        else reading.divide(new Content(file.path, place, head, budget, () => 0L))
      } finally head.close()
    }

    def divided(how: SplitRule[A]): () => Iterator[A] = {
      val start = if (part.start == 0) 0L else math.max(part.start, how.earliest)
      val stream = new PartStream(input, part.copy(start = start, end = math.max(part.end, how.earliest)), how.boundary)
      val content = new Content(file.path, place, stream, budget, () => stream.start)
      () => if (start == 0) reading.read(content) else how.readLater(content)
    }

    if (Zip.isZip(file.name)) zipped(part, input, reading, budget)
    else if (part.isWhole) whole()
    else division.map(divided).getOrElse(if (part.start == 0) whole() else () => Iterator.empty)
  }

  private def zipped[A](part: FilePart, input: PartInput, reading: TextParser[A], budget: Long): () => Iterator[A] = {
    val all = Zip.members(input.source, part.file, input.traffic)
    val fitting = all.filter(member => DataFormat.fits(DataFormat(format), member.path.split('/').last))
    val members = if (fitting.nonEmpty) fitting else all
    // Parts share the members out as if they were stored in the order they are read.
    val offsets = members.scanLeft(0L)(_ + _.range.length)
    val own = members.zip(offsets).filter { case (_, offset) => part.start <= offset && offset < part.end }
    val wanted = own.zip(own.scanLeft(0L)(_ + _._1.size)).takeWhile(_._2 < budget)
    // Batches bound the blocks that are held when the two orders differ.
    val batches = wanted.groupBy(_._1._2 / MemberBatchBytes).toVector.sortBy(_._1).map(_._2)

    // One member is open at a time, however many there are.
    var current = Option.empty[Content]
    input.closeWithPart[AutoCloseable](() => current.foreach(_.close()))

    def plan(batch: Vector[((ZipMember, Long), Long)]): Iterator[() => Iterator[A]] = {
      val streams = input.plan(part.file, batch.map { case ((member, _), _) => Seq(Seq(member.range)) })
      batch.iterator.zip(streams.iterator).map { case (((member, _), spent), stage) =>
        val place = s"Member '${member.path}' of file '${part.file.path}' of '$dataset'"
        val left = if (budget == Long.MaxValue) budget else budget - spent
        () => {
          current.foreach(_.close())
          current = Some(unpacked(member.path, place, member.open(stage.head), left))
          reading.read(current.get)
        }
      }
    }

    val first = batches.headOption.map(plan)
    () => (first.iterator ++ batches.iterator.drop(1).map(plan)).flatMap(_.flatMap(_()))
  }

  private def unpacked(name: String, place: String, stored: InputStream, budget: Long): Content = {
    lazy val content: Content =
      new Content(name, place, encoding.toUtf8(Compression.open(stored), content.at(_)), budget, () => 0L)
    content
  }
}

object TextFiles {
  private val TarName = """(?i).*\.(tgz|tar(\.(gz|bz2|xz|zst))?)""".r.pattern
  private val HeadBytes = 64L << 10
  private val MemberBatchBytes = 32L << 20

  def apply(context: FormatContext, format: String): TextFiles =
    TextFiles(context.snapshot.name, format, Encoding(context.options))
}
