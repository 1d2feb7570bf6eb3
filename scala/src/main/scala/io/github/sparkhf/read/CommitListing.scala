package io.github.sparkhf.read

import java.time.Instant
import java.time.temporal.ChronoUnit

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.MaintenanceErrors
import io.github.sparkhf.options.Options
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.store.RepoSnapshot

/** The commits of a repo as a table, newest first. */
object CommitListing {
  val OptionName: String = "list_commits"

  private val Known = Seq("revision", "limit", "token", "endpoint", "max_wait")
  private val Columns = StructType.fromDDL("commit string, time timestamp, author string, title string, message string")

  def load(source: Source, options: Options): LoadedDataset = rows(source, options).loaded(source, OptionName)

  def rows(source: Source, options: Options): DriverRows = {
    val repo = source.snapshot match {
      case repo: RepoSnapshot => repo
      case other => throw MaintenanceErrors.noHistory(other.name)
    }
    if (source.selection.config.nonEmpty || source.selection.namesFiles || options.isPassed("split"))
      throw MaintenanceErrors.partOfRepo(repo.name, "history")
    options.refuseUnknown(Known, "history", unlisted = Seq(OptionName))

    val limit = options.positiveLong("limit").getOrElse(Long.MaxValue).min(Int.MaxValue).toInt
    val commits = repo.api.commits(repo.commitId).take(limit).toVector.map { commit =>
      val author = if (commit.authors.isEmpty) null else commit.authors.mkString(", ")
      Vector[Any](
        commit.id,
        ChronoUnit.MICROS.between(Instant.EPOCH, commit.date),
        author,
        commit.title,
        commit.message
      )
    }
    DriverRows(Columns, commits)
  }
}
