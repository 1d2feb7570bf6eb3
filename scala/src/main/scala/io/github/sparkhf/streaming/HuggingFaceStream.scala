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
import io.github.sparkhf.errors.StreamErrors
import io.github.sparkhf.options.StreamOptions
import io.github.sparkhf.read.scan.HuggingFaceScan
import io.github.sparkhf.read.scan.Provenance
import io.github.sparkhf.read.scan.Segment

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

  private val name = scan.dataset.snapshots.head.name
  if (!scan.dataset.isSingle) throw StreamErrors.manyConfigs(name)

  private val watch = new DatasetWatch(scan.spark, scan.dataset.members.head)
  private val log = new ListingLog(checkpoint, Hadoop.conf(scan.spark))

  private var followsChanges = true
  private var compared: Option[StreamState] = None
  private var newest: Option[(StreamOffset, Listing)] = None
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
    val polls = compared.isEmpty || followsChanges && isExhausted
    val (offset, listing) = if (polls) poll(from, known) else known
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
    val entries = log.load(to).added.slice(start.asInstanceOf[StreamOffset].filesIn(to), to.files)
    val state = watch.at(to.commit)
    val files = entries.flatMap { entry =>
      val file = state.file(entry)
      if (file.isEmpty) refuseLoss(Seq(entry), state, "before its batch was done", wereOnlyDeleted = true)
      file.map(entry.split -> _)
    }
    state.dataset match {
      case Some(dataset) if files.nonEmpty =>
        val segments =
          files.map(_._1).distinct.map(split => Segment(SplitSlice(split), files.filter(_._1 == split).map(_._2)))
        val batch = scan.over(dataset.copy(segments = segments), withMetadata.getOrElse(scan.readSchema))
        batch.planInputPartitions().map(BatchPartition(_, batch.createReaderFactory()))
      case _ => Array.empty
    }
  }

  override def createReaderFactory(): PartitionReaderFactory = new BatchReaders(withMetadata)

  override def commit(end: Offset): Unit = log.purge(end.asInstanceOf[StreamOffset])

  override def stop(): Unit = ()

  override def toString: String = s"HuggingFaceStream[$name]"

  /** Waits for its turn and does not skip it, so that "nothing new" is always true. */
  private def poll(from: StreamOffset, known: (StreamOffset, Listing)): (StreamOffset, Listing) = {
    TimeUnit.NANOSECONDS.sleep(nextPollAt - System.nanoTime())
    val state = watch.poll((known._2.read ++ known._2.added).map(_.path))
    val isSame = compared.contains(state)
    compared = Some(state)
    lazy val (listing, lost) = known._2.next(from.filesIn(known._1), state.entries)
    // Files that only a card hides may come back, and must not count as new then.
    def isHidden =
      options.ignoreDeletes && state.dataset.isEmpty && state.snapshot.find(lost.take(100).map(_.path)).nonEmpty
    if (isSame || isHidden) known
    else {
      def fresh = listing.added.diff(known._2.added)
      refuseLoss(lost, state, "after it was read", watch.wereOnlyDeleted(lost, fresh, known._1.commit))
      StreamOffset(from.listing + 1, listing.digest, state.snapshot.commit, 0) -> listing
    }
  }

  /** Stops the stream for files that are gone, unless an option passes what happened to them. */
  private def refuseLoss(lost: Seq[ListedFile], state: StreamState, when: String, wereOnlyDeleted: => Boolean): Unit =
    if (lost.nonEmpty && !options.ignoreChanges) {
      val asOf = when + state.snapshot.commit.map(commit => s" (as of commit $commit)").mkString
      val present = state.entries.map(_.path).toSet
      for (entry <- lost.find(entry => present(entry.path))) throw StreamErrors.fileRewritten(entry.path, name, asOf)
      if (!wereOnlyDeleted) throw StreamErrors.fileReplaced(lost.head.path, name, asOf)
      if (!options.ignoreDeletes) throw StreamErrors.fileDeleted(lost.head.path, name, asOf)
    }
}
