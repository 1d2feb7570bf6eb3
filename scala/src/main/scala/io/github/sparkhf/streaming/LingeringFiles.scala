package io.github.sparkhf.streaming

import io.github.sparkhf.errors.ConflictException
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.hub.xet.CasAccess
import io.github.sparkhf.hub.xet.XetFile
import io.github.sparkhf.hub.xet.XetReader
import io.github.sparkhf.store.BucketSnapshot
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource
import io.github.sparkhf.store.Snapshot

/**
 * A bucket whose files are asked for by their hashes once their paths are gone. A compaction may delete the files of a
 * batch while it runs, and Spark cannot plan a batch again. If the Hub has dropped the content too, the batch fails.
 */
private final class LingeringFiles(bucket: BucketSnapshot) extends Snapshot {
  override def name: String = bucket.name

  override def commit: Option[String] = None

  override def list(folder: String): Seq[DataFile] = bucket.list(folder)

  override def find(paths: Seq[String]): Seq[DataFile] = bucket.find(paths)

  override def readAll(file: DataFile): Array[Byte] = bucket.readAll(file)

  override def addressOf(file: DataFile): String = bucket.addressOf(file)

  override val source: FileSource = {
    val cas = new CasAccess(bucket.api.client.access, s"${bucket.api.base}/xet-read-token", name)
    new LingeringSource(bucket.source, cas)
  }
}

private final class LingeringSource(byPath: FileSource, cas: CasAccess) extends FileSource {
  override def id: String = byPath.id

  override def cacheKey(file: DataFile): Option[String] = byPath.cacheKey(file)

  override def prepare(file: DataFile): Unit =
    try byPath.prepare(file)
    catch { case _: ConflictException => }

  override def read(file: DataFile, offset: Long, length: Int, traffic: Traffic): Array[Byte] =
    try byPath.read(file, offset, length, traffic)
    catch {
      case gone: ConflictException if cas.hub.xetEnabled && file.xetHash.nonEmpty =>
        val content = XetFile(file.path, file.size, file.xetHash.get)
        new XetReader(cas).readIfOffered(new HubClient(cas.hub, traffic), content, offset, length).getOrElse(throw gone)
    }
}
