package io.github.sparkhf.hub.xet

import io.github.sparkhf.hub.RemoteFile
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.upload.Upload
import io.github.sparkhf.hub.upload.Uploader

/** Uploads by Xet. Made on the driver; travels to executors with the driver's storage token. */
final class XetUploader private (cas: CasAccess, withSha256: Boolean, replaced: Vector[XetFile]) extends Uploader {
  override def start(traffic: Traffic): Upload =
    new XetUpload(cas, new HubClient(cas.hub, traffic).persistent, withSha256, replaced)

  /** For a write that replaces these files, whose chunks it is likely to repeat. */
  def replacing(files: Seq[RemoteFile]): XetUploader = {
    val candidates = for {
      file <- files.toVector if file.size > XetUpload.SmallFileSize
      hash <- file.xetHash
    } yield XetFile(file.path, file.size, hash)
    new XetUploader(cas, withSha256, candidates.sortBy(-_.size).take(XetUploader.MostReplacedFiles))
  }
}

object XetUploader {

  /** Leaves room among a file's answers for those to its own queries. */
  private val MostReplacedFiles = Deduplication.MaxAnswers * 2 / 3

  /**
   * Gets the job's storage token, and so fails if the Hub offers no Xet or the user may not write.
   *
   * @param tokenPath
   *   the `xet-write-token` path of the repo or bucket
   * @param withSha256
   *   repos of storage version 1 name their files by SHA-256; elsewhere that pass is saved
   */
  def open(client: HubClient, tokenPath: String, name: String, withSha256: Boolean): XetUploader = {
    val cas = new CasAccess(client.access, tokenPath, name)
    cas.token(client)
    new XetUploader(cas, withSha256, Vector.empty)
  }
}
