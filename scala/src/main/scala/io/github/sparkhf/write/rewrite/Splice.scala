package io.github.sparkhf.write.rewrite

import java.io.ByteArrayInputStream
import java.io.InputStream

import scala.util.Try

import org.apache.commons.io.IOUtils
import org.apache.parquet.format.BloomFilterHeader
import org.apache.parquet.format.ColumnChunk
import org.apache.parquet.format.ColumnMetaData
import org.apache.parquet.format.CompressionCodec
import org.apache.parquet.format.OffsetIndex

import io.github.sparkhf.formats.parquet.RowGroup
import io.github.sparkhf.formats.parquet.Thrift
import io.github.sparkhf.hub.xet.ReusingUpload
import io.github.sparkhf.hub.xet.XetFile
import io.github.sparkhf.options.ParquetOptions
import io.github.sparkhf.prefetch.ByteRange
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.prefetch.Streams
import io.github.sparkhf.write.parquet.ChunkNotes

/**
 * Adds the row groups of one old file to a new one, in a single pass over the old bytes.
 *
 * Stored chunks keep their order, so that the runs between two changes are the old bytes again. Fresh chunks follow the
 * last row group. But the chunk of the first column always leads its row group: Spark's own reader gives a group to the
 * split that holds that chunk's start plus half of the group's size, and would lose it if that lay past the file's end.
 *
 * @param categories
 *   of each categorical leaf from which the edits may remove a value
 */
private final class Splice(
    old: OldFile,
    layout: Layout,
    fresh: FreshChunks,
    edits: EditList,
    categories: Map[StoredLeaf, Categories],
    options: ParquetOptions,
    target: NewFile
) {
  import Splice._

  /** For each leaf of the new file, the old one, or its number among the fresh ones. */
  private val leaves: Vector[Either[Int, StoredLeaf]] = {
    val freshNumbers = Iterator.from(0)
    layout.columns.flatMap {
      case stored: ColumnLayout.Stored => stored.leaves.map(Right(_))
      case ColumnLayout.Fresh(column) => fresh.trees(column.name).paths.map(_ => Left(freshNumbers.next()))
    }
  }
  private val storedLeaves = leaves.zipWithIndex.collect { case (Right(leaf), slot) => (leaf, slot) }

  private val groups: Vector[Group] = for {
    (group, index) <- old.footer.rowGroups.zipWithIndex
    rows = edits.rowsLeftIn(group) if rows > 0
  } yield {
    val sorting = if (layout.keepsSchema && edits.updated.isEmpty) group.sorting else None
    new Group(group, target.add(new NewGroup(rows, leaves.size, sorting)), fresh.groups(index))
  }

  private var changedValues = false

  /** Whether an update turned out to change a stored value. */
  def hasChangedValues: Boolean = changedValues

  /** @param mayReuse whether the upload may refer to the old file's Xet chunks */
  def run(input: PartInput, mayReuse: Boolean): Unit = {
    planMovedLeaders(input)
    val steps = groups.flatMap(_.steps).sortBy(_.range.start)
    val needed = steps.map(_.range.length).sum

    // Reuse takes all of the old file, and pays only if much of it stays.
    val isWorthReusing =
      needed >= MinReusedBytes && needed >= old.file.size / 2 && edits.deleted.cardinality < old.rows / 2
    (target.upload, old.file.xetHash) match {
      case (upload: ReusingUpload, Some(hash)) if mayReuse && isWorthReusing =>
        val stream = open(input, Seq(ByteRange(0, old.file.size)))
        val known = upload.reusing(XetFile(old.file.path, old.file.size, hash), stream)
        val content = known.getOrElse(new PlainContent(stream, upload))
        var position = 0L
        for (step <- steps) {
          new Passage(content, step.range.start - position).skipRest()
          step.run(new Passage(content, step.range.length))
          position = step.range.end
        }
        new Passage(content, old.file.size - position).skipRest()
      case _ =>
        val content = new PlainContent(open(input, steps.map(_.range)), target.upload)
        for (step <- steps) step.run(new Passage(content, step.range.length))
    }

    groups.foreach(_.placeLeader())
    // Column by column, so that a reader of one finds its chunks side by side.
    for ((Left(number), slot) <- leaves.zipWithIndex.tail; group <- groups)
      group.now.chunks(slot) = group.freshChunks(number).placeIn(target)
  }

  private def open(input: PartInput, ranges: Seq[ByteRange]): InputStream = {
    val stream = input.plan(old.file, Seq(Seq(ranges)), old.footer.tail).head.head
    input.markPlanned()
    stream
  }

  /** The first column's chunks are fetched apart from the rest if they lie behind others of their groups. */
  private def planMovedLeaders(input: PartInput): Unit = for (leaf <- leaves.head.toOption) {
    val moved = groups.filter(_.hasMovedLeader)
    if (moved.nonEmpty) {
      val side = input.beside(input.source)
      val streams = side.plan(old.file, moved.map(group => Seq(Seq(group.was.range(leaf.old.column)))))
      side.markPlanned()
      for ((group, stream) <- moved.zip(streams)) group.movedLeader = Some(stream.head)
    }
  }

  /** A row group that keeps some of its rows. */
  private final class Group(val was: RowGroup, val now: NewGroup, val freshChunks: Vector[FreshChunk]) {
    var movedLeader: Option[InputStream] = None

    private val isCopied = new Array[Boolean](leaves.size)
    private val hasUpdates = edits.updatedIn(was).hasNext

    val hasMovedLeader: Boolean = leaves.head.exists { leader =>
      storedLeaves.exists { case (leaf, _) => was.range(leaf.old.column).start < was.range(leader.old.column).start }
    }

    def steps: Vector[Step] = storedLeaves.flatMap { case (leaf, slot) =>
      val chunk = if (slot == 0 && hasMovedLeader) None else Some(chunkStep(leaf, slot))
      chunk ++ (if (mustRewrite(leaf)) Nil else indexSteps(leaf.old.column, slot))
    }

    /** Writes the first column's chunk, unless it is there or comes first in the old file anyway. */
    def placeLeader(): Unit = if (now.chunks(0) == null) leaves.head match {
      case Left(number) => now.chunks(0) = freshChunks(number).placeIn(target)
      case Right(leaf) =>
        for (stream <- movedLeader)
          place(leaf, 0, new Passage(new PlainContent(stream, target.upload), was.range(leaf.old.column).length))
    }

    private def mustRewrite(leaf: StoredLeaf): Boolean =
      now.rows < was.rows || !leaf.keepsLevels || categories.get(leaf).exists(_.losesSome)

    private def chunkStep(leaf: StoredLeaf, slot: Int): Step = {
      val pages = was.range(leaf.old.column)
      val withGap = old.from(pages.start)
      val range = if (withGap.length - pages.length <= MaxTrailerBytes) withGap else pages
      new Step(range)({ passage =>
        placeLeader()
        val own = passage.take(pages.length)
        place(leaf, slot, own)
        own.skipRest()
        val gap = IOUtils.toByteArray(passage, passage.available())
        if (isCopied(slot) && describesOnly(gap, pages.length)) target.write(gap)
      })
    }

    private def place(leaf: StoredLeaf, slot: Int, pages: Passage): Unit =
      if (leaf.updates.isEmpty || !hasUpdates) copyOrRewrite(leaf, slot, pages, mustRewrite(leaf))
      else
        Spool.using { spool =>
          val tape = new Tape(spool)
          val length = IOUtils.copyLarge(pages, tape, new Array[Byte](64 << 10))
          def again() = new Passage(new PlainContent(tape.play(), target.upload), length)
          val isChanged = leaf.isChangedIn(was, again(), edits)
          changedValues ||= isChanged
          copyOrRewrite(leaf, slot, again(), isChanged || mustRewrite(leaf))
        }

    private def copyOrRewrite(leaf: StoredLeaf, slot: Int, pages: Passage, rewrites: Boolean): Unit = {
      val column = leaf.old.column
      val metadata = was.chunks(column).getMeta_data
      isCopied(slot) = !rewrites
      now.chunks(slot) = target.place {
        if (rewrites) Spool.using { spool =>
          val encoder = leaf.encoder(withCodec(options, metadata.getCodec), spool)
          leaf.copyRows(new OldChunk(leaf.old, was, pages), edits, categories.get(leaf), encoder.buffer)
          leaf.flush(encoder, now.rows, target)
        }
        else {
          pages.copyRestTo(target)
          val notes = ChunkNotes(metadata, was.range(column).start)
          if (old.hasKnownOrder(column)) notes else notes.withoutStatistics
        }
      }
    }

    /** Indexes and bloom filters follow their chunk in the file, and go with it if it is copied. */
    private def indexSteps(column: Int, slot: Int): Seq[Step] = {
      def ifCopied(range: ByteRange)(move: (PlacedChunk, Passage) => Unit) =
        new Step(range)(passage => if (isCopied(slot)) move(now.chunks(slot), passage))

      val bounds = old
        .columnIndex(was, column)
        .filter(_ => old.hasKnownOrder(column))
        .map(ifCopied(_) { (chunk, passage) =>
          chunk.notes = chunk.notes.copy(columnIndex = Some(Streams.bytes(passage, passage.available().toLong)))
        })
      val offsets = old
        .offsetIndex(was, column)
        .map(ifCopied(_) { (chunk, passage) =>
          val bytes = Streams.bytes(passage, passage.available().toLong)
          chunk.notes =
            chunk.notes.copy(offsetIndex = Some(Thrift.read(new OffsetIndex, new ByteArrayInputStream(bytes))))
        })
      val filter = old
        .bloomFilter(was, column)
        .map(ifCopied(_) { (chunk, passage) =>
          chunk.bloomFilterStart = Some(target.position)
          copyBloomFilter(passage)
        })
      bounds.toSeq ++ offsets ++ filter
    }
  }

  /** Only its header says where it ends. */
  private def copyBloomFilter(passage: Passage): Unit = {
    val head = Streams.bytes(passage, math.min(passage.available(), MaxBloomHeaderBytes).toLong)
    val unread = new ByteArrayInputStream(head)
    val length = Thrift.read(new BloomFilterHeader, unread).getNumBytes.toLong + head.length - unread.available()
    target.write(head, 0, math.min(length, head.length.toLong).toInt)
    passage.copyTo(target, math.max(0L, length - head.length))
  }
}

private object Splice {

  /** Fewer bytes are sent sooner than their old chunks are looked up. */
  private val MinReusedBytes = 256L << 10
  private val MaxTrailerBytes = 64L << 10
  private val MaxBloomHeaderBytes = 256

  private val Codecs = Map(
    CompressionCodec.UNCOMPRESSED -> "none",
    CompressionCodec.SNAPPY -> "snappy",
    CompressionCodec.GZIP -> "gzip",
    CompressionCodec.ZSTD -> "zstd"
  )

  /** A chunk keeps its codec, if that can be written. */
  private def withCodec(options: ParquetOptions, codec: CompressionCodec): ParquetOptions = Codecs.get(codec) match {
    case Some(name) if name != options.compression => options.copy(compression = name, compressionLevel = None)
    case _ => options
  }

  /** What to do with a range of the old file. */
  private final class Step(val range: ByteRange)(action: Passage => Unit) {
    def run(passage: Passage): Unit = {
      action(passage)
      passage.skipRest()
    }
  }

  /**
   * Whether the bytes are nothing but the metadata of a chunk of this length, which some writers repeat after each.
   * Nothing reads them, but to drop them would change the file at every chunk. Other gaps may hold anything.
   */
  private def describesOnly(bytes: Array[Byte], chunkLength: Long): Boolean = {
    def isAll(read: InputStream => ColumnMetaData): Boolean = {
      val in = new ByteArrayInputStream(bytes)
      Try(read(in).getTotal_compressed_size == chunkLength).getOrElse(false) && in.available() == 0
    }
    bytes.nonEmpty && (isAll(Thrift.read(new ColumnChunk, _).getMeta_data) || isAll(Thrift.read(new ColumnMetaData, _)))
  }
}
