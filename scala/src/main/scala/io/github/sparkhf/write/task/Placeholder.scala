package io.github.sparkhf.write.task

import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.Uploader

/** A split without rows keeps its schema and its partitioning in a file without rows. */
private[write] object Placeholder {
  def upload(uploader: Uploader, encoding: FileEncoding, partitionBy: Seq[String]): WrittenFile = {
    val upload = uploader.start(new Traffic)
    try {
      val encoded = encoding.open(upload).finish()
      WrittenFile(upload.finish(), 0, encoded, Partitions.folders(partitionBy.map(_ -> None)))
    } finally upload.close()
  }
}
