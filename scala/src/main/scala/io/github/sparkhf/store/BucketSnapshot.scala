package io.github.sparkhf.store

import scala.collection.concurrent.TrieMap
import scala.collection.mutable

import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.PathErrors
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.RemoteFile
import io.github.sparkhf.hub.http.Urls

/**
 * A folder of a bucket (`""` for all of it), seen as the root of a dataset. It shows each of the connector's writes
 * whole or not at all, however far the Hub's listing lags.
 *
 * @param expected
 *   paths that were there a moment ago. One that a listing lacks is looked up
 */
final class BucketSnapshot(val api: BucketApi, val root: String, expected: Seq[String] = Nil) extends ListingSnapshot {
  private val prefix = if (root.isEmpty) "" else root + "/"
  private val journals = TrieMap.empty[String, BucketJournal]
  private val texts = TrieMap.empty[String, Array[Byte]]
  private val listedAfter = mutable.Map.empty[String, JournalRecord]
  @volatile private var hasLookedUp = false
  // A writer need not fail on seeing two states, since it cannot commit what it has planned on an outdated one.
  @volatile private var isForWriting = false

  override def name: String = BucketSnapshot.nameOf(api, root)

  override def commit: Option[String] = None

  override def addressOf(file: DataFile): String = s"hf://$name/${file.path}"

  override val source: HubSource = BucketSnapshot.sourceOf(api, root)

  /** The same folder, to be listed anew. A file does not count as deleted just because a listing lacks it. */
  def again(expected: Seq[String], through: BucketApi = api): BucketSnapshot = {
    val next = new BucketSnapshot(through, root, expected)
    next.journals ++= journals
    next
  }

  /**
   * The whole folder for a writer, who always needs its journal, and so looks for that during the listing.
   *
   * @param alsoLookUp
   *   paths about which the listing is not to be believed
   * @param instead
   *   is asked if the listing has more than one page. The others are not fetched if it gives a view
   */
  def viewForWriting(alsoLookUp: BucketJournal => Seq[String], instead: () => Option[BucketView]): BucketView = {
    isForWriting = true
    val pages = api.pages(root)
    val firstPage = Background.driver.submit(pages.next())
    if (!journals.contains(root)) JournalReader.atHead(api, root).foreach(journals(root) = _)
    val first = Background.await(firstPage)
    val partial = if (first.isLast) None else instead()
    partial.getOrElse(corrected(root, first.items.toVector ++ pages.flatMap(_.items), alsoLookUp))
  }

  /** Only the journal's own files and these paths, for a writer who lists other folders as it needs them. */
  def viewOfJournal(alsoLookUp: BucketJournal => Seq[String]): BucketView = {
    isForWriting = true
    val folder = prefix + BucketJournal.Folder
    corrected(folder, api.files(folder), alsoLookUp)
  }

  /** The start of a folder's listing, uncorrected, and so good only for telling what kind of files it holds. */
  def sample(folder: String): Seq[DataFile] = api.pages(prefix + folder).next().items.map(dataFile)

  /** Corrects a listing of the whole folder, and looks up these paths as well. All start at the bucket's root. */
  def viewOf(listed: Vector[RemoteFile], alsoLookUp: Seq[String]): BucketView = corrected(root, listed, _ => alsoLookUp)

  /** Corrects the listing of a folder, which is given from the bucket's root. */
  private def corrected(
      folder: String,
      listed: Vector[RemoteFile],
      alsoLookUp: BucketJournal => Seq[String]
  ): BucketView = {
    val hashes = listed.map(file => file.path -> file.xetHash).toMap
    def isInside(path: String) = folder.isEmpty || path.startsWith(folder + "/")
    val missing = expected.map(prefix + _).filter(path => isInside(path) && !hashes.contains(path)) ++
      RecentChanges.of(api).notShownBy(hashes, folder)
    val paths = listed.map(_.path)
    val known = journalsFor(folder, paths ++ missing)
    val confirmed = if (paths.size <= BucketSnapshot.MaxConfirmed) paths else Nil
    val hasNoJournal = known.forall(journal => journals.get(journal.home).exists(!_.exists)) &&
      listed.forall(file => BucketSnapshot.homeOf(file.path).isEmpty)
    if (hasNoJournal && missing.isEmpty && known.flatMap(alsoLookUp).isEmpty) new BucketView(listed, Map.empty)
    else
      noted(JournalReader.view(api, listed, known) { journal =>
        val lagging = for {
          change <- journal.last.recent
          path = journal.located(change.path) if isInside(path) && hashes.get(path).flatten != change.hash
        } yield path
        lagging ++ missing ++ confirmed ++ alsoLookUp(journal)
      })
  }

  /** A file of the bucket as one of this dataset. */
  def dataFile(file: RemoteFile): DataFile =
    DataFile(file.path.stripPrefix(prefix), file.size, file.xetHash.getOrElse(file.size.toString), file.xetHash)

  override protected def fetchListing(folder: String): Vector[DataFile] = {
    val before = if (hasLookedUp) journals.get(root) else None
    val located = (prefix + folder).stripSuffix("/")
    val view = corrected(located, api.files(located), _ => Nil)
    val files = view.files
    if (!isForWriting) {
      checkAgainstOtherListings(folder, view.journals.get(root).map(_.last).getOrElse(JournalRecord()))
      if (before.exists(journal => wasRewritten(folder, journal.last, journals(root).last)))
        throw PathErrors.fileChanged(BucketSnapshot.Readme, name)
    }
    source.expect(files.filterNot(_.path.contains(BucketJournal.Folder + "/")).map(dataFile))
  }

  override protected def fetchFiles(paths: Seq[String]): Seq[DataFile] = {
    hasLookedUp = true
    val located = paths.map(prefix + _)
    noted(JournalReader.view(api, Vector.empty, journalsFor(root, located))(_ => located)).files.map(dataFile)
  }

  override protected def fetchContent(file: DataFile): Array[Byte] =
    texts.getOrElse(file.version, super.fetchContent(file))

  /**
   * Fails if a write that changed this folder and another landed between their listings, which would show half of it.
   */
  private def checkAgainstOtherListings(folder: String, last: JournalRecord): Unit = listedAfter.synchronized {
    def isIn(some: String)(change: PathChange) = some.isEmpty || change.path.startsWith(some + "/")
    for ((other, seen) <- listedAfter if seen.slot != last.slot) {
      val between = if (last.slot > seen.slot) last.recent.diff(seen.recent) else seen.recent.diff(last.recent)
      val ofData = between.filter(change => change.hash.isEmpty || WriteTag.of(change.path).isDefined)
      for (write <- ofData.groupBy(_.time).values) {
        val (inOther, elsewhere) = write.partition(isIn(other))
        if (inOther.nonEmpty && elsewhere.exists(isIn(folder))) throw PathErrors.fileChanged(inOther.head.path, name)
      }
    }
    listedAfter(folder) = last
  }

  /**
   * Whether the folder's files were replaced along with the card, which may have been read and would misdescribe them.
   */
  private def wasRewritten(folder: String, before: JournalRecord, now: JournalRecord): Boolean =
    before.texts.get(BucketSnapshot.Readme).map(_.hash) != now.texts.get(BucketSnapshot.Readme).map(_.hash) &&
      now.recent.diff(before.recent).exists(change => change.hash.isEmpty && change.path.startsWith(folder))

  /** Those of the folder and of the folders above it, and any that the paths point to. */
  private def journalsFor(folder: String, paths: Seq[String]): Seq[BucketJournal] = {
    val homes = folder.split('/').inits.map(_.mkString("/")).toSeq ++ paths.flatMap(BucketSnapshot.homeOf)
    homes.distinct.toVector.map(home => journals.getOrElse(home, BucketJournal(home)))
  }

  private def noted(view: BucketView): BucketView = {
    journals ++= view.journals
    texts ++= view.texts
    view
  }
}

object BucketSnapshot {
  private val Readme = "README.md"

  /** So many listed files fit in the look-up of the journals. */
  private val MaxConfirmed = 200

  private def nameOf(api: BucketApi, root: String): String = s"buckets/${api.id}/$root".stripSuffix("/")

  private[store] def sourceOf(api: BucketApi, root: String): HubSource = new HubSource(
    api.client.access,
    nameOf(api, root),
    s"${BucketApi.resolvePath(api.id)}/${Urls.path(root)}".stripSuffix("/"),
    s"${api.base}/xet-read-token",
    mayBeGated = false
  )

  /** The home of the journal that the file is part of, or was written under. */
  private def homeOf(path: String): Option[String] =
    BucketJournal.homeOf(path).orElse(WriteTag.of(path).map(tag => path.split('/').init.take(tag.depth).mkString("/")))
}
