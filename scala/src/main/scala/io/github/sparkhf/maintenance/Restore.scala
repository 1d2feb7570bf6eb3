package io.github.sparkhf.maintenance

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.auth.Notices
import io.github.sparkhf.common.Background
import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.MaintenanceErrors
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store._
import io.github.sparkhf.write.commit.DirectCommit
import io.github.sparkhf.write.copy.FileCopy
import io.github.sparkhf.write.plan.Change

/**
 * Gives a branch the files of another revision, in one new commit. Large files go by their hashes, and only those in
 * Git are sent again. Receipts go back with the rest, so a write that is undone can be run again.
 */
object Restore {
  private val Known = Seq("revision", "branch", "allow_missing_rows", "token", "endpoint", "max_wait") ++
    Seq("commit_message", "commit_description", "create_pr", "max_operations_per_commit")

  private val Mark = "Spark-Restore: "
  private val MostBytesInGit = 256L << 20
  private val Refusals = Set(400, 404, 422)

  private val readers = new Background("restore", 16)

  /** Whether the commit is a restore, whose files are not new even if it removes none. */
  def made(commit: RepoApi.Commit): Boolean = commit.message.split('\n').exists(_.startsWith(Mark))

  /** @param values hold the `path`, and the `revision` to go back to */
  def run(values: Map[String, String]): Unit = {
    val options = Options(values)
    val repo = wholeRepo(options)
    options.refuseUnknown(Known, "restore")
    val revision = options.text("revision").map(_.trim).filter(_.nonEmpty).getOrElse {
      throw MaintenanceErrors.missing("revision", "restore", "a commit, a branch or a tag")
    }
    val branch = Options.agreed("branch", repo.revision, options.text("branch"))

    val client = new HubClient(options.access)
    val (old, head) = Cancellable {
      val opening = Background.driver.submit(RepoSnapshot.open(client, repo.id, branch))
      (RepoSnapshot.open(client, repo.id, Some(Location.revisionName(revision))), Background.await(opening))
    }
    if (!options.flag("allow_missing_rows").contains(true)) Cancellable(checkIsWhole(old, revision, head))
    val description = (options.text("commit_description").toSeq :+ (Mark + old.commitId)).mkString("\n\n")
    val passed =
      Known.flatMap(name => options.text(name).map(name -> _)).toMap -- Seq("revision", "branch", "allow_missing_rows")
    val write = WriteOptions(
      passed + ("path" -> repo.id) + ("commit_description" -> description) ++ branch.map("revision" -> _)
    )

    val address =
      try
        Cancellable.orElse(CommitErrors.cancelled(s"dataset '${old.name}'")) {
          DirectCommit.publish(write, head)(change(old, revision, _))
        }
      catch {
        case refusal: HubError if Refusals(refusal.status) && !refusal.isLimit =>
          throw MaintenanceErrors.purged(old.name, revision, refusal)
      }
    address match {
      case Some(page) => Notices.tell(s"Restored '${old.name}' to '$revision': $page")
      case None => Notices.tell(s"Restored nothing: '${old.name}' has the files of '$revision' already.")
    }
  }

  private def checkIsWhole(old: RepoSnapshot, revision: String, head: RepoSnapshot): Unit = {
    Background.driver.map(Seq(old, head))(_.list(""))
    for (missing <- MissingRows.find(old, head)) {
      val split = s"split '${missing.split}' of config '${missing.config}'"
      throw MaintenanceErrors.missingRows(old.name, revision, split, missing.stated, missing.found)
    }
  }

  private def wholeRepo(options: Options): Location.Repo = {
    val path = options.text("path").getOrElse(throw MaintenanceErrors.missing("path", "restore", "'owner/name'"))
    Location.parse(path, options.access.endpoint) match {
      case repo: Location.Repo =>
        val namesPart = Seq("config", "subset", "split", "data_dir").exists(options.isPassed)
        if (namesPart || repo.path.nonEmpty || repo.config.nonEmpty)
          throw MaintenanceErrors.partOfRepo(repo.id, "restore")
        repo
      case Location.Bucket(id, _) => throw MaintenanceErrors.noHistory(s"buckets/$id")
      case Location.Folder(folder) => throw MaintenanceErrors.noHistory(folder)
    }
  }

  /** It is planned anew if another writer gets ahead, so the result is the old revision whatever that one did. */
  private def change(old: RepoSnapshot, revision: String, now: Snapshot): Option[Change] = {
    def filesOf(snapshot: Snapshot) = snapshot.list("").filter(_.path != DirectCommit.StagingPath)
    val listing = Background.driver.submit(filesOf(old))
    val present = filesOf(now)
    val wanted = Background.await(listing)

    val versions = present.map(file => file.path -> file.version).toMap
    val (inGit, large) = wanted.filterNot(file => versions.get(file.path).contains(file.version)).partition(_.inGit)
    val deletes = present.map(_.path).diff(wanted.map(_.path))
    if (inGit.map(_.size).sum > MostBytesInGit) throw MaintenanceErrors.tooMuchInGit(old.name, revision, MostBytesInGit)
    if (inGit.isEmpty && large.isEmpty && deletes.isEmpty) None
    else {
      val files = large.flatMap(file => FileCopy.within(old, file).map(file.path -> _))
      val texts = readers.map(inGit)(file => file.path -> LosslessText.decode(old.readAll(file)))
      Some(Change(s"Restore ${old.commitId.take(12)} with Spark", files, deletes, texts, None))
    }
  }
}
