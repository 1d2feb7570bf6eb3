package io.github.sparkhf.dataset

import scala.collection.concurrent.TrieMap

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features

/**
 * @param files
 *   in row order, never empty
 * @param metadataFiles
 *   for media folders, the other files that the patterns match, among which is any `metadata.csv`
 */
final case class ResolvedSplit(name: String, format: DataFormat, files: Seq[DataFile], metadataFiles: Seq[DataFile])

/**
 * One config of a dataset. A split is listed when it is first asked for, so a broken one harms no other.
 *
 * @param options
 *   the card's other keys for this config: options of its format, and perhaps keys that mean nothing
 */
final class ResolvedConfig private[dataset] (
    val name: String,
    val options: Map[String, JsonNode],
    declaredFeatures: () => Option[Features],
    choice: FileChoice,
    snapshot: Snapshot,
    zipMembers: DataFile => Seq[String]
) {
  private val resolved = TrieMap.empty[String, ResolvedSplit]

  /** The features that the card declares. */
  lazy val features: Option[Features] = declaredFeatures()

  /** Whether the splits come from the names of the files, so that a new file may change them all. */
  def isInferred: Boolean = choice.dataFiles.isEmpty

  /** Each split's patterns from the dataset's root. Empty if the splits are inferred and there is no data. */
  lazy val patterns: Seq[(String, Seq[Glob])] = {
    val base = SplitPatterns.base(choice.dataDir)
    val splits = choice.dataFiles.map(SplitPatterns.declared).getOrElse {
      val all = snapshot.list(Glob(s"$base/*".stripPrefix("/")).folder)
      SplitPatterns.infer(base, dataAmong(all).map(_.path))
    }
    val empty =
      choice.emptySplits.toSeq.flatMap(SplitPatterns.declared).filterNot(split => splits.toMap.contains(split._1))
    (splits ++ empty).map { case (split, texts) =>
      split -> texts.map(SplitPatterns.locate(_, base, snapshot, choice.revision))
    }
  }

  def splitNames: Seq[String] = patterns.map(_._1)

  /** The split, ready to read; an error if it is unknown, empty or of mixed formats. */
  def split(split: String): ResolvedSplit = resolved.getOrElseUpdate(split, resolve(split))

  /** The data files that the split has now, in order; none if it is unknown or empty. */
  def files(split: String): Seq[DataFile] = {
    val found = candidates(globs(split))
    if (!isInferred) found
    else DataFormat.of(found, zipMembers).fold(found)(format => found.filter(belongs(format, _)))
  }

  private def globs(split: String): Seq[Glob] = patterns.find(_._1 == split).fold(Seq.empty[Glob])(_._2)

  private def resolve(split: String): ResolvedSplit = {
    val place = s"${snapshot.name}${if (name == Card.DefaultConfig) "" else s" (config '$name')"}"
    if (patterns.isEmpty)
      throw DatasetErrors.noDataFiles(place, choice.dataDir)
    if (!splitNames.contains(split))
      throw DatasetErrors.splitNotFound(place, split, splitNames)

    val found = candidates(globs(split))
    val paths = found.map(_.path).toSet
    for (path <- globs(split).flatMap(_.literal) if !paths(path))
      throw DatasetErrors.namedFileNotFound(place, path)
    val format = DataFormat.of(found, zipMembers).getOrElse {
      throw DatasetErrors.emptySplit(place, split, found.map(_.path), globs(split).map(_.pattern))
    }
    val (own, others) = found.partition(file => DataFormat.fits(format, file.name))
    if (format.isMediaFolder) ResolvedSplit(split, format, own, others)
    else if (isInferred) ResolvedSplit(split, format, own, Nil)
    else {
      for (stray <- others.find(file => DataFormat.isData(file.name, anyCase = true) && !isSavedState(format, file)))
        throw DatasetErrors.mixedFormats(place, split, format.name, stray.path)
      ResolvedSplit(split, format, found.filterNot(isSavedState(format, _)), Nil)
    }
  }

  private def belongs(format: DataFormat, file: DataFile): Boolean =
    DataFormat.fits(format, file.name) || format.isMediaFolder && DataFormat.MetadataFileNames.contains(file.name)

  /** `save_to_disk` leaves this beside its Arrow files. */
  private def isSavedState(format: DataFormat, file: DataFile): Boolean =
    format.name == "arrow" && file.name == "state.json"

  /** What the patterns select and may be data: pattern by pattern, then by path, each file once. */
  private def candidates(globs: Seq[Glob]): Seq[DataFile] = {
    val listed = list(globs.filter(_.literal.isEmpty).map(_.folder))
    val literals = globs.flatMap(_.literal)
    val named = (if (literals.isEmpty) Nil else snapshot.find(literals)).map(file => file.path -> file).toMap
    val matched = globs.flatMap { glob =>
      glob.literal.fold(listed.filter(file => glob.selects(file.path)).sortBy(_.path)(Glob.codePointOrder)) { path =>
        named.get(path).toVector
      }
    }.distinct
    val data = dataAmong(matched).toSet
    // The user's own pattern may well mean files with odd names, but never a job's markers or notes.
    def isAskedFor(file: DataFile) = choice.isFromOption && file.size > 0 && !ResolvedConfig.isMarker(file.name)
    matched.filter(file => data(file) || named.contains(file.path) || isAskedFor(file))
  }

  /** `datasets` knows `.csv` but not `.CSV`. Where that would leave nothing, case does not matter. */
  private def dataAmong(files: Seq[DataFile]): Seq[DataFile] = {
    val strict = files.filter(file => DataFormat.isData(file.name, anyCase = false))
    if (strict.nonEmpty) strict else files.filter(file => DataFormat.isData(file.name, anyCase = true))
  }

  private def list(folders: Seq[String]): Vector[DataFile] = {
    val distinct = folders.toSet
    def ancestors(folder: String) = folder.split('/').inits.map(_.mkString("/")).filter(_ != folder)
    val outermost = distinct.filterNot(ancestors(_).exists(distinct)).toVector
    if (outermost.size <= 1) outermost.flatMap(snapshot.list)
    else if (outermost.size <= ResolvedConfig.MaxListings) Background.driver.map(outermost)(snapshot.list).flatten
    else {
      val shared = ancestors(outermost.head).find(parent => outermost.forall(_.startsWith(parent + "/")))
      snapshot.list(shared.getOrElse("")).toVector
    }
  }
}

private object ResolvedConfig {

  /** More folders than this are listed through the one that holds them all, because requests are rationed. */
  private val MaxListings = 16

  private def isMarker(name: String): Boolean = name.startsWith("_") || name.matches("(?is).*\\.(md|crc)|LICENSE")
}

/** Where a config's files come from, once the options and the card are weighed. */
private[dataset] final case class FileChoice(
    dataDir: Option[String],
    dataFiles: Option[JsonNode],
    isFromOption: Boolean,
    revision: Option[String],
    emptySplits: Option[JsonNode] = None
)
