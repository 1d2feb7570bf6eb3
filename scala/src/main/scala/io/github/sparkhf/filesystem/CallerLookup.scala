package io.github.sparkhf.filesystem

import java.net.URI
import java.util.Locale

import scala.util.Try

import org.apache.commons.codec.digest.DigestUtils
import org.apache.hadoop.conf.Configuration
import org.apache.spark.TaskContext
import org.apache.spark.sql.SparkSession

import io.github.sparkhf.auth.Logins
import io.github.sparkhf.auth.TokenGuard
import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.Collections
import io.github.sparkhf.compat.CallStack
import io.github.sparkhf.compat.CatalogListings
import io.github.sparkhf.compat.FileScans
import io.github.sparkhf.compat.ListingSettings
import io.github.sparkhf.compat.RunningStage

/**
 * Finds the [[Caller]] when Hadoop makes a file system. On the driver it also writes the ids of the login and of the
 * view into the configuration, with which they reach the tasks.
 */
private[sparkhf] object CallerLookup {

  // Spark hides settings with such names in its UI and its event log.
  private val LoginSetting = "fs.hf.secret.login"
  val ViewSetting = "fs.hf.secret.view"

  private val Options = Set("token", "endpoint", "max_wait", "load_id", "modifiedafter", "modifiedbefore")
  private val SettingsAgainstCleanup =
    Seq("cleanup.skipped", "cleanup-failures.ignored").map("mapreduce.fileoutputcommitter." + _)

  /** Spark Connect runs a load again for each query. The Python client names it, so that it sees the same files. */
  private val namedLoads = new Cache[(String, String), String](maxWeight = 200)

  def apply(uri: URI, conf: Configuration): Caller = {
    val stack = new CallStack
    val role = Role(
      isInTask = TaskContext.get() != null || stack.readsFooters || !Driver.isHere,
      readsListedFiles = stack.readsListedFiles,
      readsFooters = stack.readsFooters,
      listsForRdd = stack.listsForRdd,
      preparesWrite = stack.preparesWrite,
      keepsCheckpoint = stack.keepsCheckpoint,
      isCommitter = stack.isCommitter,
      mayPostpone = stack.commitsJob && !SettingsAgainstCleanup.exists(conf.getBoolean(_, false)),
      job = Option(conf.get("spark.sql.sources.writeJobUUID"))
    )
    val stage = Option(TaskContext.get()).map(RunningStage.of)
    val optionsOfLoad = if (role.readsFooters) Some(digestOf(readerOptions(conf))) else None
    val carried =
      Caller(Option(conf.getRaw(LoginSetting)), Option(conf.getRaw(ViewSetting)), role, stage, optionsOfLoad)
    if (role.isInTask) carried else onDriver(uri, conf, stack, carried)
  }

  private def onDriver(uri: URI, conf: Configuration, stack: CallStack, carried: Caller): Caller = {
    val driver = Driver.here
    val continued = carried.view.orElse(viewOfLoad(stack)).filter { id =>
      driver.view(id).exists(view => !stack.refreshesListing || view.continueRefresh(uri.toString))
    }
    val caller = continued match {
      case Some(id) => Caller(driver.view(id).map(_.account.id), Some(id), carried.role)
      case None => begin(driver, uri, conf, stack, carried.role)
    }
    // A later step must not take itself for part of the load before an unknown one.
    if (caller.view.isEmpty) Loads.leave()
    for (id <- caller.view) {
      if (!carried.view.contains(id))
        Loads.enter(Load(id, SparkSession.getActiveSession, hasCheckedPaths = !stack.looksForSinkLog))
      for (view <- driver.view(id); path <- Try(HubPath(uri)) if !path.inner.exists("*?[{".contains(_)))
        view.expect(path)
    }
    // Every session's configuration starts as a copy of the context's.
    if (!FileScans.activeContext.exists(_.hadoopConfiguration eq conf)) {
      caller.login.foreach(conf.set(LoginSetting, _))
      caller.view.foreach(conf.set(ViewSetting, _))
    }
    caller
  }

  private def viewOfLoad(stack: CallStack): Option[String] =
    Loads.ofThisThread
      .filter(_.session == SparkSession.getActiveSession)
      .filter(load => stack.continuesLoad || stack.checksPathsOfLoad && !load.hasCheckedPaths)
      .map(_.view)

  /** Asks for the login anew. A load gets a view of its own, and any other caller sees the files as they are. */
  private def begin(driver: Driver, uri: URI, conf: Configuration, stack: CallStack, role: Role): Caller = {
    val options = readerOptions(conf)
    options.get("token").foreach(TokenGuard.checkOption)
    val access = Logins.current.access(options.get("endpoint"), options.get("token"), options.get("max_wait"))
    val account = driver.account(access)
    for (session <- SparkSession.getActiveSession.orElse(SparkSession.getDefaultSession)) {
      session.conf.set(LoginSetting, account.id)
      ListingSettings.carryToTasks(session, ViewSetting)
    }
    val beginsLoad = (stack.looksForSinkLog || stack.checksPathsOfLoad) && !stack.continuesLoad
    val isLoad = beginsLoad || stack.continuesLoad || stack.listsForIndex || stack.listsForRdd
    val hasExactTimes = stack.listsForStream || options.keys.exists(_.startsWith("modified")) ||
      !beginsLoad && FileScans.isThreadOfStream
    def newView() = {
      val isWhole =
        beginsLoad || stack.listsForRdd || stack.refreshesListing || conf.getBoolean(CatalogListings.OwnListing, false)
      val refreshStart = if (stack.refreshesListing) Some(uri.toString) else None
      driver.add(new View(account, digestOf(options), isWhole, hasExactTimes, refreshStart))
    }
    val view = options.get("load_id") match {
      case _ if !isLoad => None
      case Some(name) if !stack.refreshesListing => Some(namedLoads.get((account.id, name))(newView()))
      case _ => Some(newView())
    }
    Caller(Some(account.id), view, role.copy(needsExactTimes = hasExactTimes))
  }

  private def digestOf(options: Map[String, String]): String = DigestUtils.sha256Hex(options.toSeq.sorted.mkString)

  /** Spark copies the options of a read or write into its configuration, in whichever case the user wrote them. */
  private def readerOptions(conf: Configuration): Map[String, String] =
    Collections
      .fromJava(conf.iterator)
      .map(setting => setting.getKey.toLowerCase(Locale.ROOT) -> setting.getValue)
      .filter { case (name, _) => Options(name) }
      .toMap
}
