package io.github.sparkhf.write.commit

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.BucketStages
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.RouteErrors
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.BucketWriteApi
import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.hub.xet.XetUploader
import io.github.sparkhf.store._
import io.github.sparkhf.write.plan._

/**
 * A folder of a Storage Bucket. [[BucketPublisher]] makes its writes whole, and puts them in one order.
 *
 * @param asked
 *   the write as the user named it
 * @param rootReceipt
 *   the write's receipt, if it is for a stage and is stored at the root above it
 */
private final class BucketDestination private (
    bucket: BucketApi,
    root: String,
    asked: WriteRequest,
    override val stageRequest: Option[WriteRequest],
    rootReceipt: Option[Array[Byte]]
) extends Destination {
  private val request = stageRequest.getOrElse(asked)
  private val api = new BucketWriteApi(bucket)
  private val patient = new BucketApi(bucket.client.persistent, bucket.id)
  private val depth = root.split('/').count(_.nonEmpty)
  private val isAppend = request.mode == WriteMode.Append
  private var writeId = "0" * 12
  private var wasCreated = false
  private var uploader: Uploader = _
  private var exists = true
  // The token for uploads is fetched while the folder is read.
  private val earlyUploader = Background.driver.submit(newUploader())
  private var latest: BucketState = {
    val snapshot = new BucketSnapshot(bucket, root)
    try read(snapshot, wasLarge = false)
    catch {
      case error: HubError if bucket.isMissing(error) =>
        exists = false
        new BucketState(snapshot, new BucketView(Vector.empty, Map.empty))
    }
  }

  override val rules: StoreRules =
    StoreRules(isAtomic = false, Int.MaxValue, () => Some(WriteTag(isAppend, depth, writeId)))

  override val before: Snapshot = dataset(latest)

  override def open(samplePath: String, replaced: Seq[DataFile]): Uploader = {
    if (!exists) wasCreated = api.create(request.options.isPrivate)
    // The bucket may have been created, by this writer or another, since the early token was asked for.
    val opened =
      try Background.await(earlyUploader)
      catch { case error: HubError if bucket.isMissing(error) => newUploader() }
    uploader = opened.replacing(replaced.map(Destination.remote))
    uploader
  }

  override def created: Option[String] =
    if (wasCreated) Some(if (request.options.isPrivate) "private bucket" else "public bucket") else None

  override def isPrivate(): Boolean = patient.isPrivate()

  override def publish(plan: Snapshot => Option[Change]): Option[String] = {
    val committed = new BucketPublisher(bucket, uploader, () => look()).publish(latest, isAppend) { (state, id) =>
      writeId = id
      val own = dataset(state)
      plan(own).map { change =>
        if (request.options.configColumn.isDefined) checkFoldersAreOwn(change, state, own)
        change.copy(
          deletes = change.deletes ++ crashedRun(state).map(_.path),
          editLog = change.editLog.orElse(logOfRemovals(change, own))
        )
      }
    }
    val page = s"${bucket.client.access.endpoint}/buckets/${bucket.id}"
    committed.map(_ => if (root.isEmpty) page else s"$page/tree/${Urls.path(root)}")
  }

  /** Without it, a stream could not know of appended files that came and went between two of its listings. */
  private def logOfRemovals(change: Change, own: Snapshot): Option[(String, String)] = {
    val removed = own.find(change.deletes.filter(EditLog.mayBeAppended)).filterNot(FileNames.isPlaceholder)
    if (removed.isEmpty) None
    else {
      def splitOf(file: DataFile) = FileNames.parse(file.name).map(_._1).getOrElse(file.name)
      val neighbours = removed.groupBy(file => (folderOf(file.path), splitOf(file))).values.toSeq
      val edits = neighbours.map(files => EditedFiles(files.map(_ -> 0L), Nil))
      Some(EditLog.after(own, edits, isCompaction = false, System.currentTimeMillis()))
    }
  }

  /** The patterns of a new config could take the files of a stage that has its name. */
  private def checkFoldersAreOwn(change: Change, state: BucketState, own: Snapshot): Unit = {
    def topFolder(path: String) = path.takeWhile(_ != '/')
    val written = change.files.map { case (path, _) => topFolder(path) }.toSet
    for (foreign <- state.files.diff(own.list("")).find(file => written(topFolder(file.path))))
      throw RouteErrors.folderOfOtherDataset(topFolder(foreign.path), own.name)
  }

  private def newUploader(): XetUploader =
    XetUploader.open(bucket.client, api.xetTokenPath, s"buckets/${bucket.id}", withSha256 = false)

  private def look(): BucketState = {
    latest = read(latest.snapshot.again(latest.files.map(_.path), patient), latest.folders.isDefined)
    latest
  }

  /** Also finishes the last commit, whose writer may have died. That changes nothing for the connector's readers. */
  private def read(snapshot: BucketSnapshot, wasLarge: Boolean): BucketState = {
    val state = BucketState.read(snapshot, EditLog.Path +: request.receipt.map(_.path).toSeq, wasLarge, isOfCrashedRun)
    val journal = state.journal
    val writer = new BucketWriteApi(snapshot.api)
    if (journal.isLastFinal) {
      writer.delete((state.undoneFiles ++ state.leftovers.keys).map(journal.located))
      if (journal.isUnfinished) writer.delete(journal.lastClaim)
    }
    state
  }

  /** The files of a run with this `write_id` or stream batch that kept no journal and left no receipt. */
  private def crashedRun(state: BucketState): Seq[DataFile] = state.files.filter(isOfCrashedRun)

  private def isOfCrashedRun(file: DataFile): Boolean =
    WriteTag.idWithoutJournal(file.path).exists(id => asked.receipt.exists(_.identity.startsWith(id)))

  private def dataset(state: BucketState): Snapshot = state.folders match {
    case Some(folders) if rootReceipt.isEmpty => folders
    case folders =>
      folders.foreach(_.list(""))
      listedDataset(state)
  }

  /** The files of this dataset. Unless its card says otherwise, `other/data/` and stages are datasets of their own. */
  private def listedDataset(state: BucketState): Snapshot = {
    val hasConfigs = Card.load(new InMemorySnapshot(state.snapshot, state.files)).configs.nonEmpty
    val options = request.options
    val home = options.dataDir.getOrElse(FileNames.usualFolder(options.config.getOrElse(Card.DefaultConfig)))
    def belongs(file: DataFile): Boolean = {
      val isApart = options.dataDir.isDefined || file.path.contains("/data/")
      val isAtHome =
        Seq(home, Receipt.Folder).exists(FileNames.isInside(file.path, _)) || Card.FileNames.contains(file.path)
      val isInStage = WriteTag.of(file.path).exists(_.depth > depth) && (home.isEmpty || !isAtHome)
      hasConfigs || !isInStage && (!isApart || isAtHome)
    }
    val receipts = for {
      receipt <- request.receipt.toSeq if !state.files.exists(_.path == receipt.path)
      bytes <- rootReceipt.toSeq
    } yield DataFile(receipt.path, bytes.length.toLong, "root") -> bytes
    val files = state.files.diff(crashedRun(state)).filter(belongs) ++ receipts.map(_._1)
    new InMemorySnapshot(state.snapshot, files, receipts.toMap)
  }
}

private object BucketDestination {

  /** The dataset at `root`, or the stage that the write's `data_dir` names. */
  def apply(bucket: BucketApi, root: String, request: WriteRequest): BucketDestination = {
    def atRoot = new BucketDestination(bucket, root, request, None, None)
    request.options.dataDir match {
      case Some(dataDir) if request.options.config.forall(_ == Card.DefaultConfig) =>
        val above = new BucketSnapshot(bucket, root)
        val found =
          try above.find(Card.FileNames ++ request.receipt.map(_.path))
          catch { case error: HubError if bucket.isMissing(error) => Nil }
        if (!BucketStages.isStage(new InMemorySnapshot(above, found), dataDir)) atRoot
        else {
          val receipt = found.find(file => request.receipt.exists(_.path == file.path)).map(above.readAll)
          val inStage = request.copy(options = request.options.insideDataDir)
          new BucketDestination(bucket, FileNames.join(root, dataDir), request, Some(inStage), receipt)
        }
      case _ => atRoot
    }
  }
}
