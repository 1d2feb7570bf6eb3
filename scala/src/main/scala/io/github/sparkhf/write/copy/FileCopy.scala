package io.github.sparkhf.write.copy

import org.apache.spark.sql.SparkSession
import org.slf4j.LoggerFactory

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.errors.CopyRefused
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.hub.CopyApi
import io.github.sparkhf.hub.RemoteFile
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.upload.CopySource
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store._

/** Copies whole files into a repo or bucket: by their hashes where the Hub can do that, and else by their bytes. */
object FileCopy {
  private val log = LoggerFactory.getLogger(getClass)

  /** `huggingface_hub` gives a repo the bytes of a bucket's file up to this size, and the hash of a larger one. */
  private val SmallBucketFile = 100000L

  /** How the Hub refuses a commit that names content which the repo does not have. */
  private val UnknownContent = Set(400, 422)

  /**
   * @param uploader
   *   of the target, which must exist
   * @param commit
   *   publishes the files, given their content in the same order. If the Hub refuses a hash only then, nothing is
   *   published, and this is called again with uploaded content
   */
  def publish[A](spark: SparkSession, source: Snapshot, files: Seq[DataFile], target: WriteOptions, uploader: Uploader)(
      commit: Seq[StoredObject] => A
  ): A = {
    def attempt(byHash: Map[DataFile, StoredObject], uploaded: Map[DataFile, StoredObject], isFirst: Boolean): A = {
      val missing = files.distinct.filterNot(file => byHash.contains(file) || uploaded.contains(file))
      val sent = uploaded ++ missing.zip(ByteCopy.upload(spark, source.source, missing, uploader))
      try commit(files.map(byHash ++ sent))
      catch {
        case refusal: CopyRefused if byHash.nonEmpty =>
          log.info(refusal.getMessage)
          val others = byHash.filterNot { case (file, _) => file.xetHash.exists(refusal.xetHashes) }
          // The batches after the refused one were never sent, so a second refusal need not be the last.
          val isHopeful = isFirst && refusal.xetHashes.size <= others.size / 100 + 1
          attempt(if (isHopeful) others else Map.empty, sent, isFirst = false)
        case refusal: HubError if byHash.nonEmpty && UnknownContent(refusal.status) && !refusal.isLimit =>
          log.info(refusal.getMessage)
          attempt(Map.empty, sent, isFirst = false)
      }
    }
    attempt(Cancellable(shared(source, files, target)), Map.empty, isFirst = true)
  }

  /** The content of a file, for another path in its own repo or bucket. A file in git has no hash to go by. */
  def within(snapshot: Snapshot, file: DataFile): Option[StoredObject] = snapshot match {
    case bucket: BucketSnapshot => forBucket(CopySource.bucket(bucket.api.id), file)
    case _ => if (snapshot.commit.isEmpty || file.inGit) None else Some(forRepo(file))
  }

  /** Those of the files that the target can take by their hashes. The Hub decides what the target's login may read. */
  private def shared(source: Snapshot, files: Seq[DataFile], target: WriteOptions): Map[DataFile, StoredObject] = {
    def isSameHub(client: HubClient) = client.access.endpoint == target.access.endpoint
    val origin = source match {
      case repo: RepoSnapshot if isSameHub(repo.api.client) => Some(CopySource.dataset(repo.api.id))
      case bucket: BucketSnapshot if isSameHub(bucket.api.client) => Some(CopySource.bucket(bucket.api.id))
      case _ => None
    }
    val pairs = (origin, target.location) match {
      case (Some(from), _: Location.Bucket) => files.flatMap(file => forBucket(from, file).map(file -> _))
      case (Some(from), repo: Location.Repo) if from.isRepo && from.id.equalsIgnoreCase(repo.id) =>
        files.flatMap(file => within(source, file).map(file -> _))
      case (Some(from), repo: Location.Repo) =>
        val large = files.filter(file => from.isRepo || file.size > SmallBucketFile)
        val api = new CopyApi(new RepoApi(new HubClient(target.access), repo.id))
        val hashes = api.share(from, large.map(remote(source, _)))
        large.filter(_.xetHash.exists(hashes)).map(file => file -> forRepo(file))
      case _ => Nil
    }
    pairs.toMap
  }

  private def forBucket(from: CopySource, file: DataFile): Option[StoredObject] =
    file.xetHash.map(hash => StoredObject(file.size, None, Some(hash), copiedFrom = Some(from)))

  private def forRepo(file: DataFile): StoredObject = StoredObject(file.size, sha256(file), file.xetHash)

  /** The version of a large file is its SHA-256 if it has one, and else its Xet hash. */
  private def sha256(file: DataFile): Option[String] =
    if (file.inGit || file.xetHash.contains(file.version)) None else Some(file.version)

  /** The file as the Hub lists it. */
  private def remote(source: Snapshot, file: DataFile): RemoteFile = {
    val path = source match {
      case bucket: BucketSnapshot if bucket.root.nonEmpty => s"${bucket.root}/${file.path}"
      case _ => file.path
    }
    RemoteFile(path, file.size, None, sha256(file), file.xetHash)
  }
}
