package io.github.sparkhf.read.scan

import com.fasterxml.jackson.databind.node.TextNode
import org.apache.hadoop.fs.Path
import org.apache.spark.sql.SparkSession

import io.github.sparkhf.archive.ZipListings
import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Cache
import io.github.sparkhf.common.Hadoop
import io.github.sparkhf.dataset.BucketStages
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.Selection
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.hub.BucketApi
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.store._

/** What the path and the options of a read point at together. `split` is an expression such as `train[:10%]`. */
final case class Source(snapshot: Snapshot, selection: Selection, split: String) {
  def layout: DatasetLayout = DatasetLayout.forReading(snapshot, selection, ZipListings(snapshot, _).map(_.path))
}

object Source {
  private val DefaultSplit = "train"

  private val pool = new Background("paths", 16)

  def open(spark: SparkSession, options: ReadOptions): Source = openAll(spark, options).head

  /** One for each path. Paths in the same repo or folder share its commit and its listings. */
  def openAll(spark: SparkSession, options: ReadOptions): Seq[Source] = {
    val client = new HubClient(options.all.access)
    val snapshots = new Cache[Any, Snapshot](Long.MaxValue)
    if (options.paths.size == 1) Seq(open(spark, options, options.paths.head, client, snapshots))
    else pool.map(options.paths)(path => open(spark, options, path, client, snapshots))
  }

  private def open(
      spark: SparkSession,
      options: ReadOptions,
      address: String,
      client: HubClient,
      snapshots: Cache[Any, Snapshot]
  ) = {
    val selection = Selection(options.config, options.dataDir, options.dataFiles, options.revision)
    val split = options.split.getOrElse(DefaultSplit)

    /** A folder is the dataset's root; a file or glob is data within the folder above it. */
    def rooted(path: String, open: String => Snapshot): Source = {
      if (options.revision.exists(_ != RepoApi.DefaultBranch))
        throw DatasetErrors.revisionWithoutRepo()
      val segments = path.split("/", -1).toSeq
      val firstGlob = segments.indexWhere(isGlob)
      val (above, rest) = segments.splitAt(if (firstGlob >= 0) firstGlob else segments.size - 1)
      lazy val parent = open(if (above.isEmpty) "" else above.mkString("/") + "/")
      if (firstGlob >= 0 || rest.head.indexOf('.') > 0 && parent.find(rest).nonEmpty)
        Source(parent, withFiles(selection, rest.mkString("/")), split)
      else Source(open(path), selection, split)
    }

    Location.parse(address, client.access.endpoint) match {
      case repo: Location.Repo =>
        val revision = Options.agreed("revision", repo.revision, options.revision.map(Location.revisionName))
        val snapshot = snapshots.get(repo.id -> revision)(RepoSnapshot.open(client, repo.id, revision))
        val chosen = selection.copy(config = options.config.orElse(repo.config), revision = revision)
        val narrowed =
          if (repo.path.isEmpty) chosen
          else if (snapshot.find(Seq(repo.path)).nonEmpty) withFiles(chosen, Glob.escape(repo.path))
          else if (isGlob(repo.path)) withFiles(chosen, repo.path)
          else chosen.copy(dataDir = Some((repo.path +: chosen.dataDir.toSeq).mkString("/")))
        Source(snapshot, narrowed, options.split.orElse(repo.split).getOrElse(DefaultSplit))
      case Location.Bucket(id, path) =>
        val source = rooted(
          path,
          root => snapshots.get(id -> root)(new BucketSnapshot(new BucketApi(client, id), root.stripSuffix("/")))
        )
        BucketStages.forReading(source.snapshot.asInstanceOf[BucketSnapshot], source.selection) match {
          case Some(stage) => Source(stage, source.selection.copy(dataDir = None), split)
          case None => source
        }
      case Location.Folder(path) => rooted(path, root => snapshots.get(root)(folder(spark, root)))
    }
  }

  private def folder(spark: SparkSession, path: String): Snapshot = {
    val snapshot = new FolderSnapshot(new Path(path), Hadoop.conf(spark))
    if (snapshot.exists) snapshot
    else throw DatasetErrors.folderNotFound(snapshot.name)
  }

  private def isGlob(text: String): Boolean = text.exists("*?[".contains(_))

  private def withFiles(selection: Selection, pattern: String): Selection =
    if (selection.dataFiles.isEmpty && selection.dataDir.isEmpty)
      selection.copy(dataFiles = Some(new TextNode(pattern)))
    else throw DatasetErrors.filesNamedTwice()
}
