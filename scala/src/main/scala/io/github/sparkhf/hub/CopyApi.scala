package io.github.sparkhf.hub

import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.hub.upload.CopySource

/** The calls that let a repo's commits name the files of another repo, or of a bucket. */
final class CopyApi(target: RepoApi) {
  import CopyApi._

  private val client = target.client

  /** Gives the Xet hashes of the files that the target may name from now on. Nothing is visible before its commit. */
  def share(source: CopySource, files: Seq[RemoteFile]): Set[String] = {
    lazy val needsSha256 = target.storageVersion() < 2
    val fit = files.filter(file => file.xetHash.nonEmpty && (file.sha256.nonEmpty || !needsSha256))
    val batches = fit.groupBy(_.xetHash).values.map(_.head).toVector.grouped(BatchSize).toVector
    if (batches.isEmpty) Set.empty
    else {
      // A Hub that refuses all of the first batch, as it does across regions, would refuse the others too.
      val first = duplicate(source, batches.head)
      if (first.isEmpty) first else first ++ callers.map(batches.tail)(duplicate(source, _)).flatten
    }
  }

  private def duplicate(source: CopySource, files: Seq[RemoteFile]): Set[String] = {
    val body = Json.obj(
      "target" -> Json.obj("type" -> "dataset", "name" -> target.id),
      "files" -> files.map(file =>
        Json.obj("xetHash" -> file.xetHash, "filename" -> file.path, "sha256" -> file.sha256)
      )
    )
    val path = s"/api/${source.kind}s/${source.id}/lfs-files/duplicate"
    val request = client.request("POST", path, s"copy files from '${source.id}' to '${target.id}'").withJson(body)
    try {
      val failures = client.json(request.copy(patienceSeconds = PatienceSeconds)).path("failed").items
      for (failure <- failures.headOption)
        log.info(s"The Hub did not copy ${failures.size} files to '${target.id}': ${failure.path("error").asText}")
      val failed = failures.flatMap(failure => failure.text("xetHash") ++ failure.text("sha256")).toSet
      files.filterNot(file => (file.xetHash ++ file.sha256).exists(failed)).flatMap(_.xetHash).toSet
    } catch {
      case refusal: HubError if !refusal.isLimit =>
        log.info(refusal.getMessage)
        Set.empty
    }
  }
}

private object CopyApi {
  private val log = LoggerFactory.getLogger(classOf[CopyApi])

  private val callers = new Background("copy", 4)

  /** As many as `huggingface_hub` sends. */
  private val BatchSize = 500
  private val PatienceSeconds = 60
}
