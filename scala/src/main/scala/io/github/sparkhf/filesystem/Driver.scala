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
import io.github.sparkhf.compat.ListingSettings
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

  private val viewsOfStages = new Cache[RunningStage, Seq[String]](maxWeight = 16)

  // For tasks that no view can be found for, such as those of a library that lists files in its own way.
  private val lastUsers = new Latest[Location, Account]
  private val lastListings = new Latest[(Account, Location), Listing]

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

  def files(caller: Caller, path: HubPath): Files = viewOf(caller, path) match {
    case Some(own) =>
      val listing = own.files(path)
      if (!caller.role.isInTask) lastListings((accountOf(caller, path), path.store)) = listing
      listing
    case None => filesWithoutView(accountOf(caller, path), caller.role, path)
  }

  /** The tree from which to list a folder. */
  def treeToWalk(caller: Caller, path: HubPath): FileTree =
    if (caller.view.nonEmpty || caller.role.isCommitter) files(caller, path).tree(path.inner)
    else {
      val key = (accountOf(caller, path), path.store)
      walks.get(key).flatMap(_.continueTo(path.inner)).getOrElse {
        val walk = new Walk(path.inner, files(caller, path).tree(path.inner))
        walks(key) = walk
        walk.tree
      }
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

  def upcoming(caller: Caller, stage: Int, uri: String): Vector[ReadableFile] = {
    val ofStage = stages.get(stage)(new StageFiles(FileScans.filesOfStage(stage)))
    // With several executors, there is no telling where the stage's next tasks will run.
    val uris = ofStage.after(uri, withLaterTasks = Cluster.liveExecutors.size <= 1)
    uris.filter(_.startsWith(HubPath.Scheme + ":")).flatMap { next =>
      val path = HubPath(new URI(next))
      files(caller, path).readable(path.inner)
    }
  }

  private def viewOf(caller: Caller, path: HubPath): Option[View] =
    // A job may write with the configuration that it has read with, and its committer must see what the tasks wrote.
    if (caller.role.isCommitter) None
    else caller.view.flatMap(view).orElse(caller.stage.flatMap(viewOfStage(_, path)))

  /** For a task whose configuration names no view, as with RDDs and with the file sources of Spark's second API. */
  private def viewOfStage(stage: RunningStage, path: HubPath): Option[View] = {
    val ids = viewsOfStages.get(stage)(ListingSettings.valuesFor(stage, CallerLookup.ViewSetting))
    val withFile = ids.flatMap(view).filter(_.listed(path).nonEmpty)
    if (withFile.map(_.listed(path)).distinct.size > 1) throw FileSystemErrors.twoVersions(path.toString)
    withFile.headOption
  }

  private def filesWithoutView(user: Account, role: Role, path: HubPath): Files = {
    val key = (user, path.store)
    (path.store, lastListings.get(key)) match {
      case (_: Location.Bucket, Some(last)) if role.isInTask && role.readsListedFiles && last.hasListed(path.inner) =>
        last
      case (Location.Bucket(name, _), _) =>
        // The tasks of a library that lists for itself must not be given an earlier load's files.
        if (role == Role()) lastListings.remove(key)
        new BucketFiles(user.bucket(name), role)
      case _ if role.preparesWrite => throw readOnly(path)
      case (_, Some(last)) if role.isInTask => last
      case _ =>
        val current = user.listing(path.store, hasExactTimes = false)
        lastListings(key) = current
        current
    }
  }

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
