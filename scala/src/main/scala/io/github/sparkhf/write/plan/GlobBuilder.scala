package io.github.sparkhf.write.plan

import scala.collection.mutable

import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot

/**
 * Tries and finds patterns against the files that a dataset will hold. A folder is listed when a pattern looks into it.
 *
 * @param under
 *   gives the paths at any depth in a folder
 * @param among
 *   gives those of some paths that exist
 */
private[write] final class GlobBuilder private (under: String => Seq[String], among: Seq[String] => Seq[String]) {
  private val sortedByFolder = mutable.Map.empty[String, Seq[String]]

  def this(paths: Seq[String]) =
    this(folder => paths.filter(FileNames.isInside(_, folder)), some => some.filter(paths.toSet))

  /** The files that `datasets` reads, in its order. One that two patterns match is read twice. */
  def resolve(patterns: Seq[Glob]): Seq[String] = {
    val named = namedIn(patterns)
    patterns.flatMap { glob =>
      glob.literal match {
        case Some(path) => if (named(path)) Seq(path) else Nil
        case None => sortedIn(glob.folder).filter(glob.selects)
      }
    }
  }

  /** Those of the patterns that take a file. */
  def matching(patterns: Seq[Glob]): Seq[Glob] = {
    val named = namedIn(patterns)
    patterns.filter { glob =>
      glob.literal match {
        case Some(path) => named(path)
        case None => sortedIn(glob.folder).exists(glob.selects)
      }
    }
  }

  def hasMatch(glob: Glob): Boolean = matching(Seq(glob)).nonEmpty

  private def namedIn(patterns: Seq[Glob]): Set[String] = {
    val literals = patterns.flatMap(_.literal)
    if (literals.isEmpty) Set.empty else among(literals).toSet
  }

  private def sortedIn(folder: String): Seq[String] =
    sortedByFolder.getOrElseUpdate(folder, under(folder).toVector.sorted(Glob.codePointOrder))

  /** Patterns for exactly these files in this order, as few as can easily be found. */
  def describe(files: Seq[String]): Seq[Glob] = {
    def ofRun(run: Seq[String]) = single(run).map(Seq(_)).getOrElse(run.map(path => Glob(Glob.escape(path))))
    val patterns = if (files.isEmpty) Nil else single(files).map(Seq(_)).getOrElse(runs(files).flatMap(ofRun))
    if (patterns.size > GlobBuilder.MaxPatterns)
      throw WriteErrors.tooManyPatterns(patterns.size, files.head)
    patterns
  }

  private def single(files: Seq[String]): Option[Glob] = {
    val start = files.reduce((a, b) => a.take(a.zip(b).takeWhile(pair => pair._1 == pair._2).size))
    val folder = Glob.escape(folderOf(start))
    val stem = Glob.escape(start.replaceFirst("""\d+(-of-[^/]*)?$""", ""))
    val extension =
      Glob.escape(baseName(files.head).replaceFirst("(?s)^.*(?=\\.)", ""))
    val candidates =
      if (files.size == 1 && stem == Glob.escape(start)) Seq(stem)
      else Seq(s"$stem*", s"$stem*$extension", FileNames.join(folder, s"**/*$extension"))
    candidates.map(Glob(_)).find(glob => resolve(Seq(glob)) == files)
  }

  /** Neighbours in one folder. Past the limit on patterns they are not worth a search. */
  private def runs(files: Seq[String]): Seq[Seq[String]] =
    files.foldLeft(Vector.empty[Vector[String]]) { (done, path) =>
      val continues = done.size > GlobBuilder.MaxPatterns ||
        done.lastOption.exists(run => folderOf(run.last) == folderOf(path))
      if (continues) done.init :+ (done.last :+ path) else done :+ Vector(path)
    }
}

private[write] object GlobBuilder {
  private val MaxPatterns = 2000

  /** Over those of the snapshot's files that stay, and the added ones. */
  def over(snapshot: Snapshot, stays: DataFile => Boolean, added: Seq[String] = Nil): GlobBuilder = {
    val isAdded = added.toSet
    def staying(files: Seq[DataFile]) = files.filter(file => stays(file) && !isAdded(file.path)).map(_.path)
    new GlobBuilder(
      folder => staying(snapshot.list(folder)) ++ added.filter(FileNames.isInside(_, folder)),
      paths => staying(snapshot.find(paths.filterNot(isAdded))) ++ paths.filter(isAdded)
    )
  }
}
