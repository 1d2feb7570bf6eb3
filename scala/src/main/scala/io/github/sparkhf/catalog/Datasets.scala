package io.github.sparkhf.catalog

import java.time.Instant

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.errors.CatalogErrors
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.NoDefaultConfig
import io.github.sparkhf.errors.NoSuchData
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.read.DatasetLoader
import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.store.RepoSnapshot
import io.github.sparkhf.store.Snapshot

/** A dataset at one moment, seen from a table's name. It is read no further than a statement needs. */
private[sparkhf] final class OpenDataset(
    val name: TableName,
    val source: Source,
    options: ReadOptions,
    val isHistoric: Boolean
) {
  lazy val loaded: LoadedDataset = ofNamedConfig(DatasetLoader.load(source, options, None))

  lazy val layout: DatasetLayout = source.layout

  lazy val config: ResolvedConfig = ofNamedConfig(layout.resolve(source.selection))

  def hasSplit: Boolean = config.files(source.split).nonEmpty

  /** The same table in another state of the dataset. */
  def at(snapshot: Snapshot): OpenDataset = new OpenDataset(name, source.copy(snapshot = snapshot), options, isHistoric)

  /** The usual way out is an option, which a table does not take. */
  private def ofNamedConfig[A](read: => A): A =
    try read
    catch {
      case _: NoDefaultConfig =>
        throw CatalogErrors.noDefaultConfig(source.snapshot.name, layout.configNames)
    }
}

/** Finds the catalog's datasets on the Hub. Every lookup asks for the current commit; what a commit holds is kept. */
private[sparkhf] final class Datasets(options: CatalogOptions) {
  private val snapshots = new Cache[(HubAccess, String, String, Boolean), RepoSnapshot](Datasets.RememberedCommits)

  def open(name: TableName, version: Option[String] = None, time: Option[Instant] = None): OpenDataset = {
    val read = new ReadOptions(Options(options.forReading ++ name.options ++ version.map("revision" -> _)))
    val source = Source.open(SparkSession.active, read)
    val snapshot = source.snapshot match {
      case head: RepoSnapshot =>
        val repo = time.map(asOf(head, _)).getOrElse(head)
        snapshots.get((repo.api.client.access, repo.name, repo.commitId, repo.mayBeGated))(repo)
      case bucket if time.isEmpty =>
        // A missing bucket fails here, as a missing repo does, on a request that every statement needs anyway.
        DatasetLayout.findDefinition(bucket)
        bucket
      case other => throw CatalogErrors.noHistory(other.name)
    }
    val selection = if (time.isEmpty) source.selection else source.selection.copy(revision = snapshot.commit)
    new OpenDataset(name, Source(snapshot, selection, source.split), read, version.nonEmpty || time.nonEmpty)
  }

  /** A write lists a small repo whole. Done first, that answers every other question about its files. */
  def openForWriting(name: TableName): OpenDataset = {
    val dataset = open(name)
    val snapshot = dataset.source.snapshot
    if (snapshot.commit.isDefined) snapshot.firstFiles("")
    dataset
  }

  /** The names of an owner's datasets. */
  def of(owner: String): Seq[String] =
    Cancellable(RepoApi.idsOf(new HubClient(access), owner)).map(baseName)

  /** The result, or why there is no such dataset, config or split. Any other failure is thrown. */
  def ifPresent[A](find: => A): Either[HuggingFaceException, A] =
    try Right(Cancellable(find))
    catch {
      case absent: NoSuchData => Left(absent)
      case error: HubError if error.meansNoRepo(access.token.nonEmpty) => Left(error)
    }

  private def access: HubAccess = Options(options.forReading).access

  private def asOf(head: RepoSnapshot, time: Instant): RepoSnapshot = {
    var earliest = Option.empty[Instant]
    val found =
      head.api.commits(head.commitId).find { commit => earliest = Some(commit.date); !commit.date.isAfter(time) }
    found.map(commit => new RepoSnapshot(head.api, commit.id)).getOrElse {
      throw CatalogErrors.noCommitAt(head.name, time, earliest)
    }
  }
}

private object Datasets {
  private val RememberedCommits = 8L
}
