package io.github.sparkhf.streaming

import scala.collection.mutable

import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.store._

/** Reads the logs of edits for one state after another, and each only if it has changed. */
private final class EditLogs {
  private val latest = mutable.Map.empty[String, (Seq[DataFile], EditLog)]

  /**
   * The logs that concern these files, by their folder. In a bucket, an edit is logged at the root of its own dataset,
   * which the names of its files point to. The paths in the logs start at the snapshot's root.
   */
  def of(snapshot: Snapshot, paths: Seq[String]): Map[String, EditLog] = snapshot match {
    case bucket: BucketSnapshot =>
      val homes = for {
        path <- paths
        tag <- WriteTag.of(path)
      } yield FileNames.join(bucket.root, path).split('/').init.take(tag.depth).mkString("/")
      (bucket.root +: homes).distinct.map(home => home -> inBucket(bucket, home)).toMap
    case _ => Map("" -> read("", snapshot, EditLog.Path))
  }

  private def inBucket(bucket: BucketSnapshot, home: String): EditLog = {
    def fromRoot(pathInHome: String): Option[String] = {
      val path = FileNames.join(home, pathInHome)
      if (FileNames.isInside(path, bucket.root)) Some(path.stripPrefix(bucket.root).stripPrefix("/")) else None
    }
    val log = fromRoot(EditLog.Path) match {
      case Some(path) => read(home, bucket, path)
      case None => read(home, new BucketSnapshot(bucket.api, home), EditLog.Path)
    }
    log.copy(entries = log.entries.map(entry => entry.copy(path = entry.path.flatMap(fromRoot))))
  }

  private def read(home: String, snapshot: Snapshot, path: String): EditLog = {
    val found = snapshot.find(Seq(path))
    if (!latest.get(home).exists(_._1 == found)) latest(home) = found -> EditLog.read(snapshot, path)
    latest(home)._2
  }
}
