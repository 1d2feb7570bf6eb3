package io.github.sparkhf.dataset

import java.util.Locale

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.hub.RepoApi
import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.store.Snapshot

/** The patterns of each split, in order: as `data_files` declares them, or as the names of the files suggest. */
private[dataset] object SplitPatterns {
  type Splits = Seq[(String, Seq[String])]

  private val Keywords = Seq(
    "train" -> Seq("train", "training"),
    "validation" -> Seq("validation", "valid", "dev", "val"),
    "test" -> Seq("test", "testing", "eval", "evaluation")
  )
  private val Separator = "[-._ 0-9]"
  private val Digits = "[0-9]" * 5
  private val ShardName = """(?s)(.+)-\d{5}-of-\d{5}.*\..*""".r

  private def byKeyword(patterns: String => Seq[String]): Splits =
    Keywords.map { case (split, keywords) => split -> keywords.flatMap(patterns) }

  private val ByFileName: Splits = byKeyword(word => Seq(s"**/$word$Separator*", s"**/*$Separator$word$Separator*"))

  /** The first of these that matches any file decides. */
  private val Conventions: Seq[Splits] = Seq(
    Seq("logs" -> Seq("**/*.eval")),
    Seq("test" -> Seq("**/task.toml", "**/instruction.md")),
    byKeyword(word =>
      Seq(word, s"$word$Separator*", s"*$Separator$word", s"*$Separator$word$Separator*").map(inFolder)
    ),
    ByFileName,
    Seq("train" -> Seq("**"))
  )

  private def inFolder(name: String): String = s"**/$name/**"

  private def shards(split: String): String = s"data/$split-$Digits-of-$Digits*.*"

  /**
   * The splits that the paths suggest, with patterns relative to `base`.
   *
   * @param saved
   *   the splits that a dataset from `save_to_disk` names itself
   */
  def infer(base: String, paths: Seq[String], saved: => Option[Splits] = None): Splits = {
    def selected(pattern: String): Iterator[String] = paths.iterator.filter(Glob(join(base, pattern)).selects)
    val shardNames = selected(shards("*")).map(baseName)
    val sharded = shardNames.collect { case ShardName(split) => split }.toSet
    if (sharded.nonEmpty) {
      val usual = Keywords.map(_._1).filter(sharded)
      (usual ++ (sharded -- usual).toSeq.sorted(Glob.codePointOrder)).map(name =>
        name -> Seq(shards(Glob.escape(name)))
      )
    } else
      saved.getOrElse {
        val usable = Conventions.iterator.filterNot(splits => splits == ByFileName && isNameByChance(base, paths))
        usable.map(_.filter(_._2.exists(selected(_).hasNext))).find(_.nonEmpty).getOrElse(Nil)
      }
  }

  /** Where a metadata file describes `cat.png` and `train.png`, the second shows a train, and is not a split. */
  private def isNameByChance(base: String, paths: Seq[String]): Boolean = {
    paths.exists(path => DataFormat.MetadataFileNames.contains(baseName(path))) && {
      val globs = ByFileName.flatMap(_._2).map(pattern => Glob(join(base, pattern)))
      val (named, others) =
        paths.filter(Glob(join(base, "**")).selects).partition(path => globs.exists(_.selects(path)))
      def isMedia(path: String) = {
        val extension = path.substring(path.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT)
        DataFormat.MediaExtensions.values.exists(_(extension))
      }
      // Splits of tables, such as `train.csv`, stay whatever pictures lie beside them.
      named.count(isMedia) * 2 > named.size && others.exists(isMedia)
    }
  }

  /** Reads `data_files`: a pattern, a list of them, a map from split to either, or a list of `{split, path}`. */
  def declared(dataFiles: JsonNode): Splits = {
    def refuse(): Nothing = throw DatasetErrors.malformedDataFiles(dataFiles.toString)
    def patterns(node: JsonNode): Seq[String] =
      node.itemsOrSelf.map(item => if (item.isTextual) item.asText else refuse())
    val splits =
      if (dataFiles.isObject) dataFiles.entries.map { case (split, paths) => split -> patterns(paths) }
      else if (!dataFiles.items.exists(_.isObject)) Seq("train" -> patterns(dataFiles))
      else dataFiles.items.map(entry => entry.text("split").getOrElse(refuse()) -> patterns(entry.path("path")))
    if (splits.isEmpty || splits.map(_._1).distinct.size < splits.size) refuse()
    splits
  }

  /** `data_dir` as the start of a pattern. Brackets in it are part of a folder's name. */
  def base(dataDir: Option[String]): String = dataDir.fold("") { dir =>
    // It goes into each of the hundreds of patterns that look for splits.
    if (dir.length > MaxDataDirLength)
      throw DatasetErrors.dataDirTooLong(MaxDataDirLength)
    join("", dir.replace("[", "[[]"))
  }

  private val MaxDataDirLength = 1024

  private val HubPath =
    """(?s)hf://(?:datasets/([^/@]+/[^/@]+)(?:@(refs/\w+/\w+|[^/]+))?|(buckets/[^/]+/[^/]+))/(.*)""".r
  private val WebAddress = """(?s)https?://[^/]+/datasets/([^/]+/[^/]+)/resolve/([^/]+)/([^?]*).*""".r

  /** The pattern relative to the dataset's root. It may be a full address, if that lies in the dataset being read. */
  def locate(pattern: String, base: String, snapshot: Snapshot, revision: Option[String]): Glob = {
    def isHere(name: String, at: String) = name.equalsIgnoreCase(snapshot.name) &&
      Option(at)
        .map(Urls.decode)
        .forall(asked => asked == revision.getOrElse(RepoApi.DefaultBranch) || snapshot.commit.contains(asked))
    Glob(pattern match {
      case HubPath(repo, at, bucket, path) if isHere(Option(repo).getOrElse(bucket), at) => join("", path)
      case WebAddress(repo, at, path) if isHere(repo, at) => join("", Glob.escape(Urls.decode(path)))
      case _ if pattern.contains("://") =>
        throw DatasetErrors.addressOutsideDataset(pattern, snapshot.name)
      case _ => join(base, pattern)
    })
  }

  private def join(base: String, pattern: String): String =
    s"$base/$pattern"
      .split('/')
      .foldLeft(Vector.empty[String]) {
        case (segments, "" | ".") => segments
        case (segments, "..") if segments.isEmpty =>
          throw DatasetErrors.pathOutsideDataset(pattern)
        case (segments, "..") => segments.init
        case (segments, name) => segments :+ name
      }
      .mkString("/")
}
