package io.github.sparkhf.dataset

import scala.collection.concurrent.TrieMap

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.PathParts.ancestors
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features

/**
 * @param files
 *   in row order, never empty
 * @param metadataFiles
 *   for media folders, the other files that the patterns match, among which is any `metadata.csv`
 * @param metadataAbove
 *   for media folders with inferred splits, the metadata files that no split's patterns match
 */
final case class ResolvedSplit(
    name: String,
    format: DataFormat,
    files: Seq[DataFile],
    metadataFiles: Seq[DataFile],
    metadataAbove: Seq[DataFile] = Nil
)

/**
 * One config of a dataset. A split is listed when it is first asked for, so a broken one harms no other.
 *
 * @param options
 *   the card's other keys for this config: options of its format, and perhaps keys that mean nothing
 * @param statedRows
 *   the rows of each split according to the card, which may be stale
 */
final class ResolvedConfig private[dataset] (
    val name: String,
    val options: Map[String, JsonNode],
    val statedRows: Map[String, Long],
    declaredFeatures: () => Option[Features],
    choice: FileChoice,
    snapshot: Snapshot,
    zipMembers: DataFile => Seq[String]
) {
  private val resolved = TrieMap.empty[String, ResolvedSplit]

  /** The keys that it has which make `datasets` leave out columns or rows. */
  def hidingOptions: Seq[String] = Seq("columns", "filters").filter(options.contains)

  /** The features that the card declares. */
  lazy val features: Option[Features] = declaredFeatures()

  /** Whether the splits come from the names of the files, so that a new file may change them all. */
  def isInferred: Boolean = choice.dataFiles.isEmpty

  private def base: String = SplitPatterns.base(choice.dataDir)

  private def baseFolder: String = Glob(s"$base/*".stripPrefix("/")).folder

  private def underBase: Seq[DataFile] = snapshot.list(baseFolder).filterNot(ofInnerStages)

  /** The files that no inferred split takes. */
  private lazy val ofInnerStages: Set[DataFile] =
    if (isInferred) BucketStages.filesOfInnerStages(snapshot, baseFolder, snapshot.list(baseFolder)) else Set.empty

  /** Each split's patterns from the dataset's root. Empty if the splits are inferred and there is no data. */
  lazy val patterns: Seq[(String, Seq[Glob])] = {
    val splits = choice.dataFiles.map(SplitPatterns.declared).getOrElse {
      SplitPatterns.infer(base, dataAmong(underBase).map(_.path), SavedDataset.splits(snapshot, baseFolder, underBase))
    }
    val empty =
      choice.emptySplits.toSeq.flatMap(SplitPatterns.declared).filterNot(split => splits.toMap.contains(split._1))
    (splits ++ empty).map { case (split, texts) =>
      split -> texts.map(SplitPatterns.locate(_, base, snapshot, choice.revision))
    }
  }

  /** Folders that hold all of its files. Costs no request. */
  def folders: Seq[String] = if (isInferred) Seq(baseFolder) else patterns.flatMap(_._2).map(_.folder).distinct

  def splitNames: Seq[String] = patterns.map(_._1)

  /** The split, ready to read; an error if it is unknown, empty or of mixed formats. */
  def split(split: String): ResolvedSplit = resolved.getOrElseUpdate(split, resolve(split))

  /** The data files that the split has now, in order; none if it is unknown or empty. */
  def files(split: String): Seq[DataFile] = {
    val found = candidates(globs(split))
    if (!isInferred) found
    else
      DataFormat.of(found, zipMembers) match {
        case Some(format) => found.filter(belongs(format, _))
        case None => found
      }
  }

  private def globs(split: String): Seq[Glob] =
    patterns.collectFirst { case (`split`, own) => own }.getOrElse(Nil)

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
    if (format.isMediaFolder) {
      val (own, others) = found.partition(file => DataFormat.fits(format, file.name))
      ResolvedSplit(split, format, own, others, metadataAbove)
    } else {
      val current = if (format.name == "arrow") SavedDataset.dataFiles(snapshot, found) else found
      val (fitting, strays) = current.partition(file => DataFormat.fits(format, file.name))
      for (stray <- strays.find(file => DataFormat.isData(file.name, anyCase = true)) if !isInferred)
        throw DatasetErrors.mixedFormats(place, split, format.name, stray.path)
      if (fitting.isEmpty) throw DatasetErrors.emptySplit(place, split, Nil, globs(split).map(_.pattern))
      ResolvedSplit(split, format, if (isInferred) fitting else current, Nil)
    }
  }

  private lazy val metadataAbove: Seq[DataFile] =
    if (!isInferred) Nil
    else {
      val visible = Glob(s"$base/**".stripPrefix("/"))
      val described =
        underBase.filter(file => DataFormat.MetadataFileNames.contains(file.name) && visible.selects(file.path))
      described
        .filterNot(file => patterns.exists(_._2.exists(_.selects(file.path))))
        .sortBy(_.path)(Glob.codePointOrder)
    }

  private def belongs(format: DataFormat, file: DataFile): Boolean =
    DataFormat.fits(format, file.name) || format.isMediaFolder && DataFormat.MetadataFileNames.contains(file.name)

  /** What the patterns select and may be data: pattern by pattern, then by path, each file once. */
  private def candidates(globs: Seq[Glob]): Seq[DataFile] = {
    val listed = list(globs.filter(_.literal.isEmpty).map(_.folder)).filterNot(ofInnerStages)
    val literals = globs.flatMap(_.literal)
    val named = (if (literals.isEmpty) Nil else snapshot.find(literals)).map(file => file.path -> file).toMap
    val matched = globs.flatMap { glob =>
      glob.literal match {
        case Some(path) => named.get(path).toVector
        case None => listed.filter(file => glob.selects(file.path)).sortBy(_.path)(Glob.codePointOrder)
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
