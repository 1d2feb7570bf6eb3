package io.github.sparkhf.hub

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.CopyErrors
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.hub.http.OpenChange
import io.github.sparkhf.hub.http.Refusals
import io.github.sparkhf.hub.http.Tries
import io.github.sparkhf.hub.http.TryAgain
import io.github.sparkhf.hub.upload.StoredObject

/** The calls that change a Storage Bucket. None is atomic, and each returns only once all of it has been done. */
final class BucketWriteApi(val bucket: BucketApi) {
  private val client = bucket.client

  val xetTokenPath: String = s"${bucket.base}/xet-write-token"

  /** Creates the bucket, unless another writer just has. Tells whether it did. */
  def create(isPrivate: Boolean): Boolean =
    Creation.send(client, bucket.base, s"create bucket '${bucket.id}'", Json.obj(), isPrivate)

  /** Gives content these paths, in place of any files there. Throws `CopyRefused` if content cannot be copied here. */
  def add(files: Seq[(String, StoredObject)]): Unit = change(files, Nil)

  def delete(paths: Seq[String]): Unit = change(Nil, paths)

  /** Adds and deletes in as few requests as can be. A delete may take effect although an add has failed. */
  def change(files: Seq[(String, StoredObject)], deleted: Seq[String]): Unit = {
    val now = System.currentTimeMillis()
    val adds = files.map { case (path, content) =>
      Json.obj(
        "type" -> (if (content.copiedFrom.isEmpty) "addFile" else "copyFile"),
        "path" -> path,
        "xetHash" -> content.xetHash,
        "mtime" -> now,
        "sourceRepoType" -> content.copiedFrom.map(_.kind),
        "sourceRepoId" -> content.copiedFrom.map(_.id)
      )
    }
    val deletes = deleted.distinct.map(path => Json.obj("type" -> "deleteFile", "path" -> path))
    val isDeleted = deleted.toSet
    // A delete may fail because the file is gone.
    def stillDue(failed: Seq[String]) = failed.filterNot(isDeleted) ++ bucket.find(failed.filter(isDeleted)).map(_.path)
    val verb = if (files.isEmpty) "delete files from" else "add files to"
    (adds ++ deletes).grouped(BucketWriteApi.BatchSize).foreach(batch(_, verb, stillDue))
  }

  /** Sends the operations, then again those that failed and that `stillDue` keeps. */
  private def batch(operations: Seq[JsonNode], verb: String, stillDue: Seq[String] => Seq[String]): Unit = {
    var pending = operations
    var failedAnswers = 0
    def refuseCopies(reason: String): Unit = {
      val hashes = pending.filter(_.has("sourceRepoId")).map(_.path("xetHash").asText).toSet
      if (hashes.nonEmpty) throw CopyErrors.refused(bucket.id, hashes, reason)
    }
    def request = client
      .request("POST", s"${bucket.base}/batch", s"$verb bucket '${bucket.id}'")
      .withJsonLines(pending)
      .copy(accept = Set(409, 422))

    // A copy that landed late could undo a later step.
    val change =
      new OpenChange(client, new Tries(client.access.patience), request, (operations.size - pending.size).toLong)(
        looker => if (areApplied(operations, new BucketApi(looker, bucket.id))) Some(()) else None
      )
    try
      change.sendUntilDone { response =>
        if (response.status == 409) throw TryAgain.busy(Refusals.reason(response, client.access))
        val answer = if (response.bytes.isEmpty) Json.obj() else response.json
        val failures = answer.path("failed").items
        if (failures.nonEmpty || response.status == 422 || !answer.path("success").asBoolean(true)) {
          val suspects = if (failures.nonEmpty) failures else pending
          val due = stillDue(suspects.map(_.path("path").asText)).toSet
          pending = pending.filter(operation => due(operation.path("path").asText))
          val reason = failures.headOption.getOrElse(answer).path("error").asText("no reason given")
          failedAnswers += 1
          // A copy that fails twice has a lasting cause, such as a source in another storage region.
          if (failedAnswers > 1) refuseCopies(reason)
          if (due.nonEmpty) throw new TryAgain(s"the Hub failed ${due.size} of them, such as '${due.head}' ($reason)")
        }
      }
    catch {
      case refusal: HubError if BucketWriteApi.MayBeAboutSource(refusal.status) && !refusal.isLimit =>
        refuseCopies(refusal.answer.toString)
        throw refusal
    }
  }

  /** A delete has no hash, and neither has a path without a file. */
  private def areApplied(operations: Seq[JsonNode], view: BucketApi): Boolean = {
    val stored =
      view.find(operations.map(_.path("path").asText)).map(file => file.path -> file.xetHash.getOrElse("")).toMap
    operations.forall(operation => stored.get(operation.path("path").asText) == operation.text("xetHash"))
  }
}

private object BucketWriteApi {
  private val BatchSize = 1000

  /** How a whole batch is refused if the login cannot read a copy's source, or the Hub knows no copies. */
  private val MayBeAboutSource = Set(400, 401, 403, 404)
}
