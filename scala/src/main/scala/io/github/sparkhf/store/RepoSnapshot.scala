package io.github.sparkhf.store

import java.util.concurrent.Future

import scala.collection.concurrent.TrieMap

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.hub.RemoteFile
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Page

/**
 * A dataset repo at one commit.
 *
 * @param mayBeGated
 *   false only if the Hub has just said that the repo is not gated
 */
final class RepoSnapshot(
    val api: RepoApi,
    val commitId: String,
    override val likelyConfigs: Option[JsonNode] = None,
    val mayBeGated: Boolean = true
) extends ListingSnapshot {
  override def name: String = api.id

  override def commit: Option[String] = Some(commitId)

  override def addressOf(file: DataFile): String = s"hf://datasets/$name@$commitId/${file.path}"

  override val source: HubSource = new HubSource(
    api.client.access,
    name,
    RepoApi.resolvePath(api.id, commitId),
    s"${api.base}/xet-read-token/$commitId",
    mayBeGated
  )

  private val guesses = TrieMap.empty[String, Future[Option[Array[Byte]]]]

  override def readAhead(path: String): Unit = guesses.getOrElseUpdate(path, source.guess(path))

  override protected def fetchContent(file: DataFile): Array[Byte] =
    guesses
      .get(file.path)
      .flatMap(Background.await(_))
      .filter(_.length == file.size)
      .getOrElse(super.fetchContent(file))

  override protected def fetchListing(folder: String): Vector[DataFile] =
    source.expect(api.files(commitId, folder).map(dataFile))

  override protected def fetchFirstFiles(folder: String): Page[DataFile] = {
    val page = api.firstFiles(commitId, folder)
    val files = page.items.map(dataFile).toVector
    Page(if (page.isLast) source.expect(files) else files, page.isLast)
  }

  override protected def fetchFiles(paths: Seq[String]): Seq[DataFile] = api.find(commitId, paths).map(dataFile)

  private def dataFile(file: RemoteFile): DataFile = {
    val content = file.sha256.orElse(file.xetHash)
    DataFile(file.path, file.size, content.orElse(file.gitId).getOrElse(s"at $commitId"), file.xetHash, content.isEmpty)
  }
}

object RepoSnapshot {

  /** Pins the revision to the commit it names now. */
  def open(client: HubClient, id: String, revision: Option[String]): RepoSnapshot = {
    val api = new RepoApi(client, id)
    val head =
      try api.head(revision, withConfigs = true)
      catch {
        case error: HubError if error.hubCode.contains("RevisionNotFound") =>
          throw HubErrors.revisionNotFound(error, api.revisions())
      }
    new RepoSnapshot(new RepoApi(client, head.id), head.commit, head.configs, head.mayBeGated)
  }
}
