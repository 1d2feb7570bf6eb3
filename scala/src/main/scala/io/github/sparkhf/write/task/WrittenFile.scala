package io.github.sparkhf.write.task

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.hub.upload.StoredObject

/**
 * A file that a task has stored and nobody can see yet.
 *
 * @param partition
 *   its partition's folders, such as `lang=zh`, or empty
 */
final case class WrittenFile(stored: StoredObject, rows: Long, encoded: Encoded, partition: String) {
  private[write] def toJson: JsonNode = Json.obj(
    "size" -> stored.size,
    "sha256" -> stored.sha256,
    "xetHash" -> stored.xetHash,
    "location" -> stored.location,
    "sentBytes" -> stored.sentBytes,
    "text" -> stored.text.map(LosslessText.encode),
    "rows" -> rows,
    "memoryBytes" -> encoded.memoryBytes,
    "misfits" -> encoded.misfits.toSeq,
    "partition" -> partition
  )
}

object WrittenFile {

  /** Stands for a write's files while it is checked, before there are any. */
  private[write] val Sample: WrittenFile = WrittenFile(StoredObject(0, None, None), 1, Encoded(0), "")

  private[write] def fromJson(json: JsonNode): WrittenFile = WrittenFile(
    StoredObject(
      json.get("size").asLong,
      json.text("sha256"),
      json.text("xetHash"),
      json.text("location"),
      json.get("sentBytes").asLong,
      text = json.field("text").map(bytes => LosslessText.decode(bytes.binaryValue))
    ),
    json.get("rows").asLong,
    Encoded(json.get("memoryBytes").asLong, json.get("misfits").items.map(_.asText).toSet),
    json.get("partition").asText
  )
}
