package io.github.sparkhf.filesystem

import io.github.sparkhf.compat.FileScans
import io.github.sparkhf.compat.ListingSettings
import io.github.sparkhf.compat.RunningStage
import io.github.sparkhf.errors.FileSystemErrors
import io.github.sparkhf.store.Location

/** The loads that a running stage reads, as the driver finds them in its RDDs and in its query. */
private[filesystem] final class StageInputs(stage: RunningStage, viewById: String => Option[View]) {
  private lazy val ofRdds: Seq[Seq[View]] = FileScans.pathsOfSplits(stage.id).map { paths =>
    paths.collect { case path: ListedPath => path.view }.distinct.flatMap(viewById(_))
  }

  private lazy val all: Seq[View] =
    ofRdds.flatten ++ ListingSettings.valuesOfQuery(stage, CallerLookup.ViewSetting).flatMap(viewById(_))

  /** A name that all stages of one answer share. */
  lazy val queryOrJob: String = stage.query match {
    case Some(id) => s"query $id"
    case None => FileScans.jobOfStage(stage.id).map(id => s"job $id").getOrElse(s"stage ${stage.id}")
  }

  /** For a task whose configuration names no view, as with RDDs and with the file sources of Spark's second API. */
  def viewThatListed(path: HubPath): Option[View] = View.thatListed(path, all)

  def commitOf(repo: Location): Option[String] = all.flatMap(_.commitOf(repo)).headOption

  /** An RDD has one commit, and so have all those of a query, since a Hive table makes one for each partition. */
  def checkOneCommit(path: HubPath): Unit = {
    val groups = if (stage.query.isEmpty) ofRdds else Seq(ofRdds.flatten)
    if (groups.exists(_.flatMap(_.commitOf(path.store)).distinct.size > 1))
      throw FileSystemErrors.twoCommits(path.toString)
  }
}
