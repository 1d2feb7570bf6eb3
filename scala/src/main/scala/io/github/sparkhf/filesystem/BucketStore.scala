package io.github.sparkhf.filesystem

import java.util.concurrent.TimeUnit

import scala.annotation.tailrec

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.PathParts.ancestors
import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.errors.FileSystemErrors
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.filesystem.HubPath.join
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.BucketWriteApi
import io.github.sparkhf.hub.RemoteFile
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.http.WaitLog
import io.github.sparkhf.hub.upload.CopySource
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.hub.xet.CasAccess
import io.github.sparkhf.hub.xet.XetFile
import io.github.sparkhf.hub.xet.XetReader
import io.github.sparkhf.hub.xet.XetUploader
import io.github.sparkhf.store._

/**
 * What the Hub holds in a bucket, for one login. Its listing lags, but a look-up by name is current. So a listing is
 * checked against this JVM's own changes, against the journals of `format("huggingface")`, and against the marks that
 * other applications leave last.
 *
 * @param provesMissing
 *   whether an error shows that there is no such bucket
 */
private[filesystem] final class BucketStore(api: BucketApi, provesMissing: HubError => Boolean) {
  import BucketStore._

  val unpublished: Unpublished = Unpublished.of(api)

  private val root = new BucketSnapshot(api, "")
  private val patient = new BucketWriteApi(new BucketApi(api.client.persistent, api.id))
  private val uploaders = new Cache[Unit, (Uploader, Long)](maxWeight = 1)
  @volatile private var wasMissing = false
  @volatile private var hasAnswered = false

  /** Whether the Hub has shown the bucket to this login. */
  def wasReached: Boolean = hasAnswered

  def name: String = root.name

  def source: FileSource = root.source

  /** Reads content that has no path yet. */
  val sourceByHash: FileSource = new ByHash(new CasAccess(api.client.access, s"${api.base}/xet-read-token", name))

  def listing(): Listing = {
    val source = new BucketSnapshot(api, "").source
    def fetch(path: String) = {
      val found = scan(path).visible
      source.expect(found.within(path).flatMap(_.file))
      found.adding(unpublished.shared.tree.within(path).filter(_.file.isEmpty))
    }
    new Listing(None, Some(source), fetch)
  }

  /** Everything at or under the path. */
  def scan(path: String): Scan = unlessMissing(Scan(FileTree.Empty, Nil)) {
    val view = currentView(path, System.nanoTime())
    val files = view.files.filter(file => HubPath.isWithin(file.path, path))
    // The older commits of a journal are not looked up, and the listing may lack them.
    val commits = view.journals.values.flatMap(each => each.last.recentWrites.map(write => each.done(write.slot)))
    val stored = view.stored.map(_.path) ++ view.journals.values.flatMap(_.found.keys) ++ commits
    val rootFolder = if (path.isEmpty) Seq(Entry.folder("", 0)) else Nil
    Scan(FileTree(rootFolder ++ files.map(entry)), stored.distinct.filter(HubPath.isWithin(_, path)))
  }

  /** A tree that has the path if it is a file. */
  def lookUp(path: String): FileTree = unlessMissing(FileTree.Empty)(FileTree(api.find(Seq(path)).map(entry)))

  def wasWrittenUnder(folder: String): Boolean =
    wasReached && RecentChanges.of(api).under(folder).exists(_.hash.nonEmpty)

  /** A tree that has the path if the bucket does, and any file above it. It does not list a large folder whole. */
  def probe(path: String): FileTree = unlessMissing(FileTree.Empty) {
    val folders = path :: ancestors(path)
    val heads = folders.map(BucketJournal(_).head)
    val found = FileTree(api.find(folders.filter(_.nonEmpty) ++ heads :+ join(path, Success)).map(entry))
    def mayLag = RecentChanges.of(api).under(path).nonEmpty || heads.exists(found.file(_).nonEmpty)
    if (path.isEmpty) found.adding(Seq(Entry.folder("", 0)))
    else if (found.status(path).nonEmpty) found
    else if (mayLag) found.adding(scan(path).visible.within(path).take(1))
    else found.adding(api.listing(path).take(1).map(entry).toVector)
  }

  /** Fails unless the login may write. Creates a missing bucket, as a private one. */
  def uploader(): Uploader = {
    def open() = XetUploader.open(api.client, patient.xetTokenPath, name, withSha256 = false)
    uploaders
      .get((), { case (_, openedAt) => !wasMissing && System.nanoTime() - openedAt < UploaderNanos }) {
        val opened =
          try open()
          catch {
            case error: HubError if api.isMissing(error) =>
              new BucketWriteApi(api).create(isPrivate = true)
              open()
          }
        wasMissing = false
        (opened, System.nanoTime())
      }
      ._1
  }

  /** Names content that was uploaded, or else that another file of the bucket has. */
  def add(files: Seq[Entry], areCopies: Boolean): Unit = {
    val from = if (areCopies) Some(CopySource.bucket(api.id)) else None
    val adds =
      for (entry <- files; file <- entry.file)
        yield entry.path -> StoredObject(file.size, None, file.xetHash, copiedFrom = from)
    changing(adds.map { case (path, content) => path -> content.xetHash })(patient.add(adds))
  }

  def delete(paths: Seq[String]): Unit = changing(paths.map(_ -> None))(patient.delete(paths))

  /** A change that fails may be done in part. */
  private def changing(hashes: Seq[(String, Option[String])])(change: => Unit): Unit =
    try change
    finally RecentChanges.of(api).note(hashes)

  /** A job writes `_SUCCESS` last, so a listing that shows it shows the whole job. */
  @tailrec private def currentView(path: String, start: Long): BucketView = {
    val mark = join(path, Success)
    val listed = api.files(path)
    val doubts = Seq(path, mark).filter(_.nonEmpty) ++ nextInLog(path, listed)
    val view = new BucketSnapshot(api, path).viewOf(listed, doubts)
    def timeOfMark(files: Seq[RemoteFile]) = files.find(_.path == mark).map(Files.timeOf).getOrElse(-1L)
    val isOwn = RecentChanges.of(api).under(path).exists(_.path == mark)
    if (isOwn || timeOfMark(listed) >= timeOfMark(view.stored)) view
    else {
      val waited = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start)
      if (waited > MaxLagMillis) throw FileSystemErrors.listingLags(s"$name/$path")
      WaitLog(s"list '$name/$path'", waited / 1000, "the listing does not show the last job yet")
      Thread.sleep(PollMillis + waited / 4)
      currentView(path, start)
    }
  }

  /** The files that a stream, restarted at once in another application, may have added to one of its logs. */
  private def nextInLog(folder: String, listed: Seq[RemoteFile]): Seq[String] =
    if (!CheckpointPaths.isLog(folder)) Nil
    else {
      val numbers = listed.map(file => baseName(file.path).stripSuffix(".compact")).filter(_.matches("\\d{1,18}"))
      val last = (-1L +: numbers.map(_.toLong)).max
      (last + 1 to last + MostBatchesInLag).flatMap(batch => Seq(s"$folder/$batch", s"$folder/$batch.compact"))
    }

  private def unlessMissing[A](nothing: A)(call: => A): A =
    try {
      val answer = Cancellable(call)
      hasAnswered = true
      answer
    } catch {
      case error: HubError if provesMissing(error) =>
        wasMissing = true
        nothing
    }

  private def entry(file: RemoteFile): Entry = Entry(file.path, Files.timeOf(file), Some(root.dataFile(file)))
}

private[filesystem] object BucketStore {

  /** @param stored the paths to delete, which include what a journal hides from readers */
  final case class Scan(visible: FileTree, stored: Seq[String])

  private val Success = "_SUCCESS"
  private val MostBatchesInLag = 100
  private val PollMillis = 250L
  private val MaxLagMillis = 90000L

  /** A bucket may be deleted and made anew, and an uploader is bound to the one that it was opened for. */
  private val UploaderNanos = TimeUnit.MINUTES.toNanos(1)

  private final class ByHash(cas: CasAccess) extends FileSource {
    override def id: String = cas.name

    override def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] = {
      val content = XetFile(file.path, file.size, file.version)
      new XetReader(cas).read(new HubClient(cas.hub, traffic), content, offset, length)
    }
  }
}
