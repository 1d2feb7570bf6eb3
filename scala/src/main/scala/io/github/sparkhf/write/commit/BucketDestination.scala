package io.github.sparkhf.write.commit

import java.nio.charset.StandardCharsets.UTF_8
import java.util.UUID

import scala.annotation.tailrec
import scala.util.Try

import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.BucketWriteApi
import io.github.sparkhf.hub.http.HubError
import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.hub.xet.XetUploader
import io.github.sparkhf.store.BucketSnapshot
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan._

/**
 * A folder of a Storage Bucket. Nothing there is atomic, so the order keeps the rows safe: add the new files, see that
 * all are there, change the card, and only then delete. Each file's name has its write's [[WriteTag]].
 */
private final class BucketDestination(bucket: BucketApi, root: String, request: WriteRequest) extends Destination {
  import BucketDestination._

  private val api = new BucketWriteApi(bucket)
  private val writeId = request.receipt.fold(UUID.randomUUID().toString.replace("-", ""))(_.identity).take(12)
  private val kind = WriteTag.kindOf(request.mode)
  private var exists = true
  private var wasCreated = false
  private var isRerun = false
  private var uploader: Uploader = _

  override val rules: StoreRules =
    StoreRules(isAtomic = false, Int.MaxValue, count => Some(WriteTag(kind, count, writeId, isRerun).text))

  // Whether an unfinished write was a run of this job shows only once the rows are computed.
  override val before: Snapshot =
    try {
      val listing = list()
      listing.without(if (request.needsEmptySplit) listing.unfinished.keys else Nil)
    } catch {
      case error: HubError if bucket.isMissing(error) =>
        exists = false
        new InMemorySnapshot(new BucketSnapshot(bucket, root), Nil)
    }

  override def open(samplePath: String, replaced: Seq[DataFile]): Uploader = {
    if (!exists) wasCreated = api.create(request.options.isPrivate)
    val likely = replaced.map(Destination.remote)
    uploader = XetUploader.open(bucket.client, api.xetTokenPath, before.name, withSha256 = false, likely)
    uploader
  }

  override def created: Option[String] =
    if (wasCreated) Some(if (request.options.isPrivate) "private bucket" else "public bucket") else None

  override def isPrivate(): Boolean = new BucketApi(bucket.client.persistent, bucket.id).isPrivate()

  override def publish(uploaded: Seq[StoredObject], plan: Snapshot => Option[Change]): Option[String] = {
    val first = list()
    val earlierRuns = earlierAttempts(first.unfinished, uploaded)
    isRerun = earlierRuns.nonEmpty
    for (change <- plan(first.without(earlierRuns))) yield {
      val paths = change.files.map(_._1)
      def replan(listing: BucketListing): Change =
        plan(listing.without(earlierRuns))
          .filter(_.files.map(file => FileNames.folderOf(file._1)) == paths.map(FileNames.folderOf))
          .getOrElse(throw conflict("changed the same split"))

      val (added, current) =
        try {
          val listing = addAll(change, first)
          (listing, replan(listing))
        } catch {
          case error: HuggingFaceException =>
            Try(api.delete(paths.diff(first.own.map(_.path)).map(located)))
            throw error
        }

      // A write that began after this one comes after it, and stays. One that was under way goes whole.
      val begun = first.otherWrites.keys.flatMap(added.otherWrites.getOrElse(_, Nil)).map(_.path).toSet
      val repaired = added.own ++ earlierRuns.flatMap(added.unfinished.getOrElse(_, Nil))
      val deletes = (change.deletes ++ current.deletes.filter(begun) ++ repaired.map(_.path)).distinct.diff(paths)
      try {
        settleCard(current.cards, () => replan(list()).cards, MaxCardRounds)
        api.delete(deletes.map(located))
        putTexts(change.receipt.toSeq)
      } catch {
        case error: HuggingFaceException =>
          throw new HuggingFaceException(
            s"${error.getMessage} All new files are in ${before.name}, but the write is not finished: files that it " +
              "replaces may still be there. Run an overwrite, or a write with a write_id, again.",
            error
          )
      }
      s"${bucket.client.access.endpoint}/buckets/${bucket.id}" + (if (root.isEmpty) "" else s"/tree/${Urls.path(root)}")
    }
  }

  /** Gives a listing that shows every new file. */
  private def addAll(change: Change, first: BucketListing): BucketListing = {
    api.add(change.files.map { case (path, content) => located(path) -> content })
    val now = list()
    val present = now.own.map(file => file.path -> file.xetHash).toMap
    for ((path, _) <- change.files.find { case (path, content) => !present.get(path).contains(content.xetHash) })
      throw conflict(s"removed '$path', or the Hub lost it,")
    // Of two writers that replace a split at once, at least one sees the other here, before it has deleted anything.
    if (kind != WriteTag.Appends && (now.otherWrites.keySet -- first.otherWrites.keySet).exists(_.replaces))
      throw conflict("replaced the same split")
    // A twin deletes only what it saw unfinished after its own adds, so it shows here if it may delete these files.
    if (earlierAttempts(now.otherWrites -- first.otherWrites.keys, change.files.map(_._2)).exists(_.isRerun))
      throw conflict("published the same files in place of these")
    now
  }

  /** The writes that may be runs of this job, since all that they have added is content of this one. */
  private def earlierAttempts(writes: Map[WriteTag, Seq[DataFile]], content: Seq[StoredObject]): Iterable[WriteTag] = {
    val hashes = content.flatMap(_.xetHash).toSet
    writes.collect {
      case (tag, files) if tag.kind == kind && tag.count == content.size && files.forall(_.xetHash.exists(hashes)) =>
        tag
    }
  }

  /** The writer of another split may have read the card just before this one changed it. So look again a bit later. */
  @tailrec private def settleCard(cards: Seq[(String, String)], due: () => Seq[(String, String)], rounds: Int): Unit =
    if (cards.nonEmpty) {
      if (rounds == 0) throw conflict("kept changing the card")
      val started = System.nanoTime()
      putTexts(cards)
      Thread.sleep(math.min((System.nanoTime() - started) / 1000000 * 2, MaxCardWaitMillis))
      settleCard(due(), due, rounds - 1)
    }

  private def putTexts(texts: Seq[(String, String)]): Unit = api.add(texts.map { case (path, text) =>
    val upload = uploader.start(bucket.client.traffic)
    try {
      upload.write(text.getBytes(UTF_8))
      located(path) -> upload.finish()
    } finally upload.close()
  })

  private def list(): BucketListing = {
    def fresh() = new BucketListing(bucket, root, request.options, writeId)
    @tailrec def withCard(listing: BucketListing): BucketListing = Try(listing.cards).failed.toOption match {
      case None => listing
      case Some(error) =>
        val next = fresh()
        if (next.cardFiles == listing.cardFiles) throw error else withCard(next)
    }
    withCard(fresh())
  }

  private def located(path: String): String = FileNames.join(root, path)

  private def conflict(what: String) =
    new HuggingFaceException(s"Another writer $what in ${before.name} during this write. Run it again.")
}

private object BucketDestination {
  private val MaxCardRounds = 10
  private val MaxCardWaitMillis = 5000L
}
