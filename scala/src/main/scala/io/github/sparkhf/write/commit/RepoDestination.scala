package io.github.sparkhf.write.commit

import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.hub.CommitApi._
import io.github.sparkhf.hub.HubCommitApi
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.hub.RepoApi.DefaultBranch
import io.github.sparkhf.hub.RepoWriteApi
import io.github.sparkhf.hub.RepoWriteApi.UploadRule
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.upload.LfsUploader
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.hub.xet.XetUploader
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.EditLog
import io.github.sparkhf.store.RepoSnapshot
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan.Change
import io.github.sparkhf.write.plan.InMemorySnapshot
import io.github.sparkhf.write.plan.SplitSizes
import io.github.sparkhf.write.plan.StoreRules

/**
 * A branch of a dataset repo. A new branch starts from the default one, and is made only when there is a commit for it.
 */
private final class RepoDestination(
    client: HubClient,
    id: String,
    options: WriteOptions,
    head: Option[RepoSnapshot],
    read: Seq[RepoSnapshot] = Nil
) extends Destination {
  import RepoDestination._

  private val branch = options.revision.getOrElse(DefaultBranch)
  private var isNewBranch = false
  private var wasCreated = false
  private var start: Option[RepoSnapshot] =
    try head.orElse(Some(pin()))
    catch { case error: HubError if error.meansNoRepo(hasToken = true) => None }

  override def rules: StoreRules = StoreRules(isAtomic = true, MaxPerFolder)

  override val before: Snapshot =
    start.getOrElse(new InMemorySnapshot(new RepoSnapshot(new RepoApi(client, id), branch), Nil))

  private def api = new RepoWriteApi(start.map(_.api).getOrElse(new RepoApi(client, id)))

  /** The branch that uploads are made in the name of. */
  private def existingBranch = if (isNewBranch) DefaultBranch else branch

  override def open(samplePath: String, replaced: Seq[DataFile]): Uploader = {
    if (start.isEmpty) {
      if (!id.contains('/')) throw CommitErrors.ownerMissing(id)
      wasCreated = api.create(options.isPrivate)
      start = Some(pin())
    }
    val uploader = forLargeFiles(samplePath, replaced)
    if (samplePath.endsWith("." + FileFormat.JsonLines.extension)) new TextKeepingUploader(uploader) else uploader
  }

  private def forLargeFiles(samplePath: String, replaced: Seq[DataFile]): Uploader = {
    val sample = StoredObject(options.maxBytesPerFile.max(LargeFile), None, None)
    val needsXet = uploadRules(api, Seq(samplePath -> sample)).exists(_.byXetHash)
    if (needsXet && !client.access.xetEnabled)
      throw CommitErrors.needsXet(id)
    val tokenPath = api.xetTokenPath(existingBranch, options.createPullRequest)
    if (!client.access.xetEnabled) lfs()
    else
      try
        XetUploader
          .open(client, tokenPath, api.repo.id, withSha256 = !needsXet)
          .replacing(replaced.map(Destination.remote))
      catch { case error: HubError if !needsXet && NotOffered(error.status) && !error.isLimit => lfs() }
  }

  override def created: Option[String] =
    if (wasCreated) Some(if (options.isPrivate) "private repo" else "public repo") else None

  override def isPrivate(): Boolean = new RepoApi(client.persistent, api.repo.id).isPrivate()

  override def checkCard(change: Change): Unit =
    for ((path, text) <- change.cards if path == Card.Readme) new RepoWriteApi(new RepoApi(client, id)).checkCard(text)

  override def publish(plan: Snapshot => Option[Change]): Option[String] = {
    val repo = new RepoApi(client.persistent, api.repo.id)
    val publisher = new RepoPublisher(
      new HubCommitApi(repo, branch),
      options.maxOperationsPerCommit,
      canStage = !branch.startsWith("refs/")
    )(base => draft(repo, if (base == start.get.commitId) start.get else new RepoSnapshot(repo, base), plan))
    val page = if (options.createPullRequest) {
      if (isNewBranch) draft(repo, start.get, plan)
      publisher.propose()
    } else publisher.publish(start.get.commitId)
    page.map(path => s"${client.access.endpoint}/datasets/${repo.id}/$path")
  }

  /** Plans on the snapshot, and readies the Hub for the result. */
  private def draft(repo: RepoApi, base: RepoSnapshot, plan: Snapshot => Option[Change]): Option[RepoPublisher.Draft] =
    plan(base).map { change =>
      val writer = new RepoWriteApi(repo)
      // Nothing else makes the Hub ignore a file, and asking takes a request for every 256.
      val mayIgnore = base.find(Seq(".gitignore")).nonEmpty
      val inDoubt = change.files.filter { case (_, content) => mayIgnore || content.text.nonEmpty }
      val pathsForGit = uploadRules(writer, inDoubt).filter(_.inGit).map(_.path).toSet
      val (inGit, large) = change.files.partition { case (path, content) => pathsForGit(path) && content.text.nonEmpty }
      if (isNewBranch) writer.createBranch(branch, base.commitId)
      isNewBranch = false

      val adds = large.map { case (path, content) => AddStored(path, content) } ++
        inGit.map { case (path, content) => AddText(path, content.text.get) }
      val editLog = change.editLog.map { case (path, text) => path -> EditLog.withGitIds(text, inGit.map(_._2)) }
      val texts = change.copy(editLog = editLog).texts.map { case (path, text) => AddText(path, text) }
      val operations = change.deletes.toVector.map(Delete(_)) ++ adds ++ texts
      RepoPublisher.Draft(
        options.commitMessage.getOrElse(change.title),
        options.commitDescription,
        operations,
        stopsMerges(base, change)
      )
    }

  /**
   * A merge cannot name its parent, so only a conflict keeps an append and a change of columns apart if one is staged.
   * They conflict in the card's counts, but the card of a large repo may have none.
   */
  private def stopsMerges(base: RepoSnapshot, change: Change): Boolean =
    (change.cards.isEmpty || change.editLog.isDefined) && {
      val listed = base.firstFiles("")
      !listed.isLast || listed.items.size > ManyFiles
    }

  private def lfs(): Uploader = {
    if (!options.createPullRequest && !branch.startsWith("refs/pr/")) api.checkPermission()
    LfsUploader(client.access, api.repo.id, if (options.createPullRequest) None else Some(existingBranch))
  }

  private def uploadRules(writer: RepoWriteApi, files: Seq[(String, StoredObject)]): Seq[UploadRule] = {
    val found = writer.preupload(existingBranch, options.createPullRequest, files)
    for (ignored <- found.find(_.isIgnored))
      throw CommitErrors.ignored(id, ignored.path)
    found
  }

  private def pin(): RepoSnapshot = {
    val repo = new RepoApi(client, id)
    val head =
      try {
        val found = repo.head(options.revision)
        if (
          branch != DefaultBranch && !branch.startsWith("refs/") && !new RepoWriteApi(repo).branches().contains(branch)
        )
          throw CommitErrors.notABranch(id, branch)
        found
      } catch {
        case error: HubError if error.hubCode.contains("RevisionNotFound") && !branch.matches(NeverNew) =>
          isNewBranch = true
          repo.head(None)
      }
    read
      .find(snapshot => snapshot.name == head.id && snapshot.commitId == head.commit)
      .getOrElse(new RepoSnapshot(new RepoApi(client, head.id), head.commit))
  }
}

private object RepoDestination {
  private val MaxPerFolder = 10000
  private val ManyFiles = SplitSizes.SpareFooters
  private val LargeFile = 100L << 20
  private val NeverNew = "refs/.*|\\p{XDigit}{40}|\\p{XDigit}{64}"
  private val NotOffered = Set(400, 404, 405, 501)
}
