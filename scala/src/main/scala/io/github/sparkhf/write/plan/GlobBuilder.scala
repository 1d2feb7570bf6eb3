package io.github.sparkhf.write.plan

import scala.collection.immutable.TreeSet

import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.errors.WriteErrors

/** Tries and finds patterns against the data files that a dataset will hold. */
private[write] final class GlobBuilder(paths: Seq[String]) {
  private val sorted = paths.toVector.sorted(Glob.codePointOrder)
  private lazy val all = TreeSet(paths: _*)

  /** The files that `datasets` reads, in its order. One that two patterns match is read twice. */
  def resolve(patterns: Seq[Glob]): Seq[String] =
    patterns.flatMap { glob =>
      glob.literal match {
        case Some(path) => if (all(path)) Seq(path) else Nil
        case None => sorted.filter(glob.selects)
      }
    }

  def hasMatch(glob: Glob): Boolean = glob.literal match {
    case Some(path) => all(path)
    case None =>
      all.iteratorFrom(glob.folder).takeWhile(_.startsWith(glob.folder)).exists(glob.selects)
  }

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

private object GlobBuilder {
  private val MaxPatterns = 2000
}
