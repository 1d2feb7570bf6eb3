package io.github.sparkhf.filesystem

import java.io.IOException
import java.net.URI
import java.util.UUID
import java.util.WeakHashMap

import scala.collection.concurrent.TrieMap

import org.apache.spark.SparkEnv

import io.github.sparkhf.auth.Logins
import io.github.sparkhf.common.Cache
import io.github.sparkhf.compat.Cluster
import io.github.sparkhf.compat.FileScans
import io.github.sparkhf.compat.RunningStage
import io.github.sparkhf.errors.FileSystemErrors
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.store.Location

/**
 * Knows the names of files for a whole application. Executors ask it and move only content themselves, so all JVMs
 * agree on a commit, share each listing, and see each other's changes at once.
 */
private[filesystem] final class Driver {
  import Driver._

  private val accounts = TrieMap.empty[HubAccess, Account]
  private val accountsById = TrieMap.empty[String, Account]

  /** A view lives while a configuration or a plan holds its id, which is the very string that is the key here. */
  private val views = new WeakHashMap[String, View]

  private val inputsOfStages = new Cache[RunningStage, StageInputs](maxWeight = 16)

  // For tasks that no view can be found for, such as those of a library that lists files in its own way.
  private val lastUsers = new Latest[Location, Account]
  private val lastBucketListings = new Latest[(Account, Location), Listing]
  private val shownOfRepos = TrieMap.empty[(String, Location), ShownFiles]

  private val walks = new Latest[(Account, Location), Walk]
  private val stages = new Cache[Int, StageFiles](maxWeight = 16)

  def account(access: HubAccess): Account = {
    val account = accounts.getOrElseUpdate(access, new Account(access))
    accountsById(account.id) = account
    account
  }

  /** Gives the view's id. */
  def add(view: View): String = views.synchronized {
    val id = UUID.randomUUID().toString
    views.put(id, view)
    id
  }

  def view(id: String): Option[View] = views.synchronized(Option(views.get(id)))

  def status(caller: Caller, path: HubPath): Option[Entry] = {
    val source = files(caller, path)
    val found = source.status(path.inner)
    if (!caller.role.isInTask) noteShown(caller, path, source, found.toSeq)
    found
  }

  def list(caller: Caller, path: HubPath): Option[Vector[Entry]] = {
    val walk = walkTo(caller, path)
    walk.tree.status(path.inner).map { found =>
      val entries = if (found.file.nonEmpty) Vector(found) else walk.tree.children(path.inner)
      noteShown(caller, path, walk.files, entries)
      entries
    }
  }

  def within(caller: Caller, path: HubPath): Vector[Entry] = {
    val source = filesToList(caller, path)
    val entries = source.tree(path.inner).within(path.inner)
    noteShown(caller, path, source, entries)
    entries
  }

  /** The files as the caller reads them. */
  def files(caller: Caller, path: HubPath): Files = {
    val mustBeWhole = caller.role.isInTask && path.store.isInstanceOf[Location.Repo]
    filesOf(viewOf(caller, path).filter(view => view.isWhole || !mustBeWhole), caller, path)
  }

  def writable(caller: Caller, path: HubPath): BucketFiles = path.store match {
    case Location.Bucket(name, _) =>
      walks.clear()
      new BucketFiles(accountOf(caller, path).bucket(name), caller.role)
    case _ => throw readOnly(path)
  }

  def rename(caller: Caller, from: HubPath, to: HubPath): Boolean = {
    val bucket = writable(caller, from)
    if (!to.store.isInstanceOf[Location.Bucket]) throw readOnly(to)
    if (from.store != to.store) throw new IOException(s"Cannot rename $from to $to, which is in another bucket")
    bucket.rename(from.inner, to.inner)
  }

  def upcoming(caller: Caller, stage: Int, split: FileScans.Split): Vector[UpcomingFile] = {
    val ofStage = stages.get(stage)(new StageFiles(FileScans.filesOfStage(stage)))
    // With several executors, there is no telling where the stage's next tasks will run.
    val splits = ofStage.after(split, withLaterTasks = Cluster.liveExecutors.size <= 1)
    splits.filter(_.uri.startsWith(HubPath.Scheme + ":")).flatMap { next =>
      val path = HubPath(new URI(next.uri))
      files(caller, path).readable(path.inner).map(UpcomingFile(_, next))
    }
  }

  private def filesToList(caller: Caller, path: HubPath): Files = filesOf(viewOf(caller, path), caller, path)

  private def walkTo(caller: Caller, path: HubPath): Walk = {
    def begin() = new Walk(path.inner, filesToList(caller, path))
    if (caller.view.nonEmpty || caller.role.isCommitter) begin()
    else {
      val key = (accountOf(caller, path), path.store)
      val walk = walks.get(key).filter(_.continueTo(path.inner))
      walk.getOrElse {
        val begun = begin()
        walks(key) = begun
        begun
      }
    }
  }

  private def viewOf(caller: Caller, path: HubPath): Option[View] =
    // A job may write with the configuration that it has read with, and its committer must see what the tasks wrote.
    if (caller.role.isCommitter || TemporaryPaths.isTemporary(path.inner, isCommitter = true)) None
    else {
      val inputs = caller.stage.filter(_ => caller.role.readsListedFiles).map(inputsOf)
      inputs.foreach(_.checkOneCommit(path))
      def ofListing: Option[View] =
        if (caller.role.readsFooters) viewAwaitingFooter(caller, path)
        else inputs.flatMap(_.viewThatListed(path))
      caller.view.flatMap(view).orElse(ofListing)
    }

  /**
   * Loads under several logins may wait for one footer, and each task must read it with the login of its own. Options
   * tell them apart best, since the login that the task names is only the last one of its session.
   */
  private def viewAwaitingFooter(caller: Caller, path: HubPath): Option[View] = {
    val waiting = Loads.viewsAwaitingFooters(id => view(id).exists(_.listed(path).nonEmpty)).flatMap(view(_))
    def differences(load: View) =
      (!caller.optionsOfLoad.contains(load.options), !caller.login.contains(load.account.id))
    View.thatListed(path, waiting.sortBy(differences))
  }

  private def inputsOf(stage: RunningStage): StageInputs = inputsOfStages.get(stage)(new StageInputs(stage, view))

  private def filesOf(own: Option[View], caller: Caller, path: HubPath): Files = {
    val (user, role) = (accountOf(caller, path), caller.role)
    val key = (user, path.store)
    (own, path.store) match {
      case (Some(view), store) =>
        val listing = view.files(path)
        if (!role.isInTask && store.isInstanceOf[Location.Bucket]) lastBucketListings(key) = listing
        listing
      case (None, Location.Bucket(name, _)) =>
        // The tasks of a library that lists for itself must not be given an earlier load's files.
        if (role.copy(needsExactTimes = false) == Role()) lastBucketListings.remove(key)
        val last = if (role.isInTask && role.readsListedFiles) lastBucketListings.get(key) else None
        last.filter(_.hasListed(path.inner)).getOrElse(new BucketFiles(user.bucket(name), role))
      case _ if role.preparesWrite => throw readOnly(path)
      case (None, repo: Location.Repo) if role.isInTask => repoForTask(user, caller, repo, path)
      case _ => user.listing(path.store, role.needsExactTimes)
    }
  }

  /** The repo at the commit at which the path was listed, or else at the one that the task's query reads. */
  private def repoForTask(user: Account, caller: Caller, repo: Location.Repo, path: HubPath): Files = {
    val shown = shownOf(user, path)
    val inputs = caller.stage.map(inputsOf)
    def current = user.listing(repo, hasExactTimes = false).commit.getOrElse(throw HubPath.notFound(path))
    val ofFooter = if (caller.role.readsFooters) shown.lastCommitOf(path) else None
    val commit = ofFooter.getOrElse {
      shown.commitFor(inputs.map(_.queryOrJob), path)(inputs.flatMap(_.commitOf(repo)).getOrElse(current))
    }
    user.listingAt(repo, commit)
  }

  private def noteShown(caller: Caller, path: HubPath, source: Files, entries: Seq[Entry]): Unit =
    for (commit <- source.commit) shownOf(accountOf(caller, path), path).note(commit, entries)

  /** The same for all logins, since a token may be renewed between a listing and its tasks. */
  private def shownOf(user: Account, path: HubPath): ShownFiles =
    shownOfRepos.getOrElseUpdate((user.endpoint, path.store), new ShownFiles)

  private def accountOf(caller: Caller, path: HubPath): Account = {
    val named = caller.view.flatMap(view).map(_.account).orElse(caller.login.flatMap(accountsById.get))
    if (!caller.role.isInTask) named.foreach(lastUsers(path.store) = _)
    named.orElse(lastUsers.get(path.store)).getOrElse(account(Logins.current.access(None, None, None)))
  }
}

private[sparkhf] object Driver {
  private var application: SparkEnv = _
  private var place: Option[Either[RemoteDriver, Driver]] = None
  private lazy val ofThisJvm = new Driver

  /** Lets executors ask from now on. */
  def start(): Unit = locate()

  private[filesystem] def isHere: Boolean = locate().isRight

  private[filesystem] def here: Driver = locate().getOrElse(ofThisJvm)

  private[filesystem] def ask[A](question: Driver => A): A = FileSystemErrors.asHadoop {
    locate() match {
      case Right(driver) => question(driver)
      case Left(remote) => remote.ask(question)
    }
  }

  /** Outside Spark, and on an executor whose driver has not used the file system, a JVM answers for itself. */
  private def locate(): Either[RemoteDriver, Driver] = synchronized {
    val running = SparkEnv.get
    if (running ne application) place = None
    application = running
    if (place.isEmpty && running != null) {
      place = RemoteDriver.find(running).map(Left(_))
      if (place.isEmpty && running.executorId == "driver") {
        val driver = new Driver
        RemoteDriver.serve(running, driver)
        place = Some(Right(driver))
      }
    }
    place.getOrElse(Right(ofThisJvm))
  }

  private def readOnly(path: HubPath) = FileSystemErrors.repoIsReadOnly(path.root.stripPrefix("/"))
}
