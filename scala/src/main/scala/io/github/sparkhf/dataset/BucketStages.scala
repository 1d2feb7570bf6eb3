package io.github.sparkhf.dataset

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.store.BucketSnapshot
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.store.WriteTag

/** In a bucket, a `data_dir` is a dataset of its own, a stage, unless it is part of the dataset at the root. */
object BucketStages {

  /** Whether the folder is neither the root dataset's usual one nor one that the root's card names. */
  def isStage(root: Snapshot, dataDir: String): Boolean = {
    val folder = SplitPatterns.base(Some(dataDir))
    val sample = FileNames.join(dataDir, FileNames.shard("train", 0, 1, Nil))
    def isNamed = Card.load(root).configs.exists { case (_, config) =>
      val base = SplitPatterns.base(config.text("data_dir"))
      val declared =
        Seq("data_files", DatasetLayout.EmptySplitsKey).flatMap(config.field(_)).flatMap(SplitPatterns.declared)
      val globs = declared.flatMap(_._2).map(SplitPatterns.locate(_, base, root, None))
      base == folder || globs.exists(glob => FileNames.isInside(glob.pattern, folder) || glob.selects(sample))
    }
    folder.nonEmpty && folder != FileNames.usualFolder(Card.DefaultConfig) && !isNamed
  }

  /**
   * Those of a folder's files that belong to stages further down, if the folder was itself written as a dataset. A
   * folder that only holds stages is read as their union.
   */
  private[dataset] def filesOfInnerStages(root: Snapshot, folder: String, files: => Seq[DataFile]): Set[DataFile] =
    if (!root.name.startsWith("buckets/")) Set.empty
    else {
      // Below the three parts of `buckets/owner/name`.
      val depth = FileNames.join(root.name, folder).split('/').length - 3
      val home = FileNames.join(folder, FileNames.usualFolder(Card.DefaultConfig))
      val (inner, own) = files.filter(file => WriteTag.of(file.path).isDefined).partition { file =>
        WriteTag.of(file.path).exists(_.depth > depth) && !FileNames.isInside(file.path, home)
      }
      if (own.isEmpty) Set.empty else inner.toSet
    }

  /** The stage that a read selects, if its own card must be followed or the root's features must not. */
  def forReading(root: BucketSnapshot, selection: Selection): Option[BucketSnapshot] = selection match {
    case Selection(None, Some(dataDir), None, _) if !dataDir.exists("*?".contains(_)) && !dataDir.contains("..") =>
      val folder = FileNames.join(dataDir.split('/').toSeq.filter(_ != "."): _*)
      val stageCard = FileNames.join(folder, Card.Readme)
      val hasCard = root.find(Card.FileNames :+ stageCard).exists(_.path == stageCard)
      def rootHasFeatures = {
        val layout = new DatasetLayout(root, Card.load(root))
        layout.defaultConfig.flatMap(layout.config).exists(_.features.isDefined)
      }
      if ((hasCard || rootHasFeatures) && isStage(root, folder))
        Some(new BucketSnapshot(root.api, FileNames.join(root.root, folder)))
      else None
    case _ => None
  }
}
