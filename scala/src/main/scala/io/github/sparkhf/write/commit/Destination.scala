package io.github.sparkhf.write.commit

import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.RemoteFile
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Location
import io.github.sparkhf.store.RepoSnapshot
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan.Change
import io.github.sparkhf.write.plan.StoreRules
import io.github.sparkhf.write.plan.WriteRequest

/** The repo or bucket of one write. Lives on the driver. */
private[write] trait Destination {

  /** The write to plan in place of the one asked for, if its `data_dir` is a dataset of its own. */
  def stageRequest: Option[WriteRequest] = None

  def rules: StoreRules

  /** The dataset before the write; without files if it does not exist. Changes nothing. */
  def before: Snapshot

  /**
   * Creates the repo or bucket if it is missing, and makes sure that the token may write.
   *
   * @param replaced
   *   files whose content the new ones are likely to repeat
   */
  def open(samplePath: String, replaced: Seq[DataFile]): Uploader

  /**
   * As `open`, but fails before anything is uploaded if the commit would be refused.
   *
   * @param sample
   *   a change with the card that the commit will have, if it writes one
   */
  final def openChecked(
      samplePath: String,
      replaced: Seq[DataFile],
      options: WriteOptions,
      sample: Option[Change]
  ): Uploader = {
    val cardCheck = sample.map(change => Background.driver.submit(checkCard(change)))
    val opened = open(samplePath, replaced)
    checkPrivate(options)
    cardCheck.foreach(Background.await(_))
    opened
  }

  /** What `open` has created, such as `private repo`. */
  def created: Option[String]

  /** Asks the Hub. */
  def isPrivate(): Boolean

  /** The Hub is asked each time, since the owner may make the dataset public while the job runs. */
  final def checkPrivate(options: WriteOptions): Unit =
    if (options.mustBePrivate && !isPrivate()) throw CommitErrors.notPrivate(before.name)

  /** Fails if the Hub would refuse the change for its card. */
  def checkCard(change: Change): Unit = ()

  /**
   * Makes the uploaded files part of the dataset.
   *
   * @param plan
   *   what to change in a given state of the dataset, if anything; asked again when another writer was faster
   * @return
   *   the web address of the result, unless there was nothing to change
   */
  def publish(plan: Snapshot => Option[Change]): Option[String]
}

private[write] object Destination {

  /**
   * @param known
   *   spares opening the dataset again, if it is the head of the default branch as this writer sees it
   * @param read
   *   what the query reads. If one is still the target's head, its files and its card are not fetched again
   */
  def apply(request: WriteRequest, known: Option[Snapshot], read: Seq[Snapshot] = Nil): Destination = {
    val client = new HubClient(request.options.access)
    request.options.location match {
      case Location.Bucket(id, path) => BucketDestination(new BucketApi(client, id), path, request)
      case other =>
        def withThisLogin(snapshots: Seq[Snapshot]): Seq[RepoSnapshot] =
          snapshots.collect { case repo: RepoSnapshot if repo.api.client.access == client.access => repo }
        val head = if (request.options.revision.isEmpty) withThisLogin(known.toSeq).headOption else None
        new RepoDestination(client, other.asInstanceOf[Location.Repo].id, request.options, head, withThisLogin(read))
    }
  }

  private[commit] def remote(file: DataFile): RemoteFile = RemoteFile(file.path, file.size, None, None, file.xetHash)
}
