package io.github.sparkhf.write.plan

import java.nio.charset.StandardCharsets.UTF_8

import org.apache.commons.codec.digest.DigestUtils

import io.github.sparkhf.common.Json
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.Snapshot

/**
 * A hidden file that is published with a write and shows that it is done. A `write_id` has one of its own; a stream has
 * one that names its latest batch. Unlike a note in a commit, it takes no search and outlives a squashed history.
 */
final class Receipt private[plan] (kind: String, id: String, batch: Option[Long], options: WriteOptions) {
  val path: String = pathFor(options.config.getOrElse(Card.DefaultConfig))

  /** The same for every run of this write, and for no other write. */
  def identity: String = DigestUtils.sha256Hex(s"$path $batch")

  def text: String =
    Json.obj("version" -> Receipt.Version, "id" -> id, "split" -> options.split, "batch" -> batch).toString + "\n"

  /** @param configNames the other ways in which an earlier run may have named the config */
  def isIn(snapshot: Snapshot, configNames: Seq[String]): Boolean =
    snapshot.find((path +: configNames.map(pathFor)).distinct).exists { file =>
      batch.forall { number =>
        val stored = Json.parse(new String(snapshot.readAll(file), UTF_8))
        if (stored.path("version").asInt != Receipt.Version)
          throw WriteErrors.newerReceipt(file.path, snapshot.name, stored.path("version").toString, Receipt.Version)
        stored.path("batch").asLong(-1) >= number
      }
    }

  private def pathFor(config: String): String = {
    val dataDir = if (options.isInsideDataDir) None else options.dataDir
    val routing = options.routingColumns.map { case (option, column) => s"$option=$column" }
    val key = DigestUtils.sha256Hex(Json.array(Seq(id, config, options.split) ++ dataDir ++ routing).toString)
    s"${Receipt.Folder}/$kind/${key.take(2)}/${key.slice(2, 32)}.json"
  }
}

private[write] object Receipt {
  val Folder = ".spark-huggingface"

  private val Version = 1
}
