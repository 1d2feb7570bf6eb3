package io.github.sparkhf.streaming

import java.util.concurrent.TimeUnit

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.connector.read.PartitionReaderFactory
import org.apache.spark.sql.connector.read.streaming._
import org.apache.spark.sql.types.StructField
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.common.Hadoop
import io.github.sparkhf.compat.Plans
import io.github.sparkhf.dataset.SplitSlice
import io.github.sparkhf.errors.ConflictException
import io.github.sparkhf.errors.StreamErrors
import io.github.sparkhf.options.StreamOptions
import io.github.sparkhf.read.scan.HuggingFaceScan
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Provenance
import io.github.sparkhf.read.scan.Segment
import io.github.sparkhf.store.BucketSnapshot
import io.github.sparkhf.store.DataFile

/**
 * Gives the files that a dataset has, then those that it gains. Each batch is the scan, narrowed to its files.
 *
 * @param owner
 *   the session that loaded the dataset. The stream runs in a clone of it
 */
final class HuggingFaceStream(
    scan: HuggingFaceScan,
    options: StreamOptions,
    checkpoint: String,
    owner: Option[SparkSession]
) extends MicroBatchStream
    with SupportsTriggerAvailableNow {
  import HuggingFaceStream._

  private val name = scan.dataset.snapshots.head.name
  if (!scan.dataset.isSingle) throw StreamErrors.manyConfigs(name)

  private val watch = new DatasetWatch(scan.spark, scan.dataset.members.head)
  private val rules = new ChangeRules(name, options, watch)
  private val log = new ListingLog(checkpoint, Hadoop.conf(scan.spark))

  private var followsChanges = true
  private var compared: Option[StreamState] = None
  private var newest: Option[(StreamOffset, Listing)] = None
  private var hasJustPolled = false
  private var nextPollAt = System.nanoTime()

  // Spark expects all columns, then `_metadata` if the query uses it. Spark 4.0 and 4.1 do not tell the scan that it
  // does.
  private val withMetadata: Option[StructType] =
    if (scan.readSchema.names.contains(scan.dataset.metadataName)) Some(scan.readSchema)
    else if (!Plans.streamMayRead(scan.spark +: owner.toSeq, scan.dataset.metadataName)) None
    else Some(StructType(StructField(scan.dataset.metadataName, Provenance.dataType) +: scan.readSchema))

  override def initialOffset(): Offset = StreamOffset.Start

  override def deserializeOffset(json: String): Offset = StreamOffset.parse(json)

  override def getDefaultReadLimit: ReadLimit =
    options.maxFilesPerTrigger.map(ReadLimit.maxFiles).getOrElse(ReadLimit.allAvailable)

  override def prepareForTriggerAvailableNow(): Unit = followsChanges = false

  override def latestOffset(): Offset = throw new IllegalStateException("Spark must say where the batch starts")

  override def latestOffset(start: Offset, limit: ReadLimit): Offset = {
    val from = start.asInstanceOf[StreamOffset]
    val known = newest.getOrElse(from -> log.load(from))
    val isExhausted = from.filesIn(known._1) == known._2.added.size
    hasJustPolled = compared.isEmpty || followsChanges && isExhausted
    val (offset, listing) = if (hasJustPolled) despiteChanges(poll(from, known)) else known
    newest = Some(offset -> listing)

    val done = from.filesIn(offset)
    val count = limit match {
      case most: ReadMaxFiles => math.min(most.maxFiles, listing.added.size - done)
      case _ => listing.added.size - done
    }
    if (count > 0) {
      log.save(offset, listing)
      offset.copy(files = done + count)
    } else {
      nextPollAt = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(options.minPollIntervalMs)
      from
    }
  }

  override def planInputPartitions(start: Offset, end: Offset): Array[InputPartition] = {
    val to = end.asInstanceOf[StreamOffset]
    val listing = log.load(to)
    val entries = listing.added.slice(start.asInstanceOf[StreamOffset].filesIn(to), to.files)
    val planned = despiteChanges {
      for {
        run <- runsOf(entries)(_.commit)
        (state, located) = locate(run, listing, run.head.commit.orElse(to.commit))
        dataset <- state.dataset.toSeq
        part <- runsOf(located)(_.file.split)
        batch = scanOf(dataset, part.map(entry => state.file(entry.file).get -> entry))
        readers = batch.createReaderFactory()
        partition <- batch.planInputPartitions()
      } yield (partition, readers)
    }
    // Spark takes batches from all partitions or from none.
    val isColumnar = planned.forall { case (partition, readers) => readers.supportColumnarReads(partition) }
    planned.map { case (partition, readers) => BatchPartition(partition, readers, isColumnar) }.toArray
  }

  override def createReaderFactory(): PartitionReaderFactory = new BatchReaders(withMetadata)

  override def commit(end: Offset): Unit = log.purge(end.asInstanceOf[StreamOffset])

  override def stop(): Unit = ()

  override def toString: String = s"HuggingFaceStream[$name]"

  /** Waits for its turn and does not skip it, so that "nothing new" is always true. */
  private def poll(from: StreamOffset, known: (StreamOffset, Listing)): (StreamOffset, Listing) = {
    TimeUnit.NANOSECONDS.sleep(nextPollAt - System.nanoTime())
    val (offset, listing) = known
    val state = watch.poll(listing.present.map(_.file.path))
    lazy val current = listing.after(from.filesIn(offset))
    val next =
      if (compared.contains(state) || rules.isHidden(current, state)) known
      else {
        val later = rules.next(current, offset.commit, state)
        StreamOffset(from.listing + 1, later.digest, state.snapshot.commit, 0) -> later
      }
    compared = Some(state)
    next
  }

  /** The files that hold a batch's rows. A listing that earlier batches were taken from may be out of date. */
  private def locate(batch: Vector[Unread], listing: Listing, commit: Option[String]): (StreamState, Vector[Unread]) = {
    val state = rules.stateFor(batch, commit)
    val located = rules.locate(batch, listing, state)
    if (hasJustPolled || watch.stillHas(located.flatMap(entry => state.file(entry.file)))) (state, located)
    else {
      val now = watch.relist()
      (now, rules.locate(batch, listing, now))
    }
  }

  /** @param files of one split */
  private def scanOf(dataset: LoadedDataset, files: Vector[(DataFile, Unread)]): HuggingFaceScan = {
    val snapshot = dataset.snapshot match {
      case bucket: BucketSnapshot => new LingeringFiles(bucket)
      case other => other
    }
    val segment = Segment(SplitSlice(files.head._2.file.split), files.map(_._1))
    val spans = files.collect { case (file, entry) if !entry.isWhole => file.path -> entry.rows }.toMap
    scan.over(
      dataset.copy(segments = Seq(segment), snapshot = snapshot),
      withMetadata.getOrElse(scan.readSchema),
      spans
    )
  }

  /** An edit of a bucket may delete a file between its listing and the reading of its footer. */
  private def despiteChanges[A](work: => A): A = {
    def attempt(triesLeft: Int): A =
      try {
        if (triesLeft < MaxTries) watch.relist()
        work
      } catch {
        case gone: ConflictException if gone.code == "HF_FILE_CHANGED" && triesLeft > 1 => attempt(triesLeft - 1)
      }
    attempt(MaxTries)
  }
}

private object HuggingFaceStream {
  private val MaxTries = 5

  /** Cuts the entries where the key changes. */
  private def runsOf[K](entries: Vector[Unread])(key: Unread => K): Vector[Vector[Unread]] = {
    val starts = entries.indices.filter(index => index == 0 || key(entries(index)) != key(entries(index - 1)))
    starts.zip(starts.drop(1) :+ entries.size).map { case (from, until) => entries.slice(from, until) }.toVector
  }
}
