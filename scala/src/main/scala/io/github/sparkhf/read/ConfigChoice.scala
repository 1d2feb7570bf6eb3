package io.github.sparkhf.read

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.dataset.SplitExpression
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.errors.OptionErrors
import io.github.sparkhf.options.Literal
import io.github.sparkhf.read.scan.Source

/** The option `config` as a list of names and globs, such as `['en', 'de']`, `en,de` or `CC-MAIN-2024-*`. */
private object ConfigChoice {

  /** Listing all of a dataset with more configs than this takes longer than listing a few of them one by one. */
  private val ManyConfigs = 200
  private val FewFolders = 16

  /** Whether the option may be more than a name. Only the card can tell for sure. */
  def maySpan(source: Source): Boolean = source.selection.config.exists(_.exists("*?[(,".contains(_)))

  /** The configs in the option's order, those of one glob in the card's. Each comes once. */
  def named(source: Source, layout: DatasetLayout): Vector[ResolvedConfig] = choose(source, layout).map(_._1)

  /** As `named`, without those that only a glob chose and that lack the split. */
  def withSplit(source: Source, layout: DatasetLayout): Vector[ResolvedConfig] = {
    val chosen = choose(source, layout)
    def hasSplit(config: ResolvedConfig) =
      SplitExpression.parse(source.split, config.splitNames).exists(slice => config.splitNames.contains(slice.split))
    val kept = chosen.collect { case (config, isNamed) if isNamed || hasSplit(config) => config }
    if (kept.nonEmpty) kept
    else {
      val place = s"${source.snapshot.name} (configs '${source.selection.config.mkString}')"
      throw DatasetErrors.splitNotFound(place, source.split, chosen.flatMap(_._1.splitNames).distinct)
    }
  }

  /** Each config, and whether it was given by its name. */
  private def choose(source: Source, layout: DatasetLayout): Vector[(ResolvedConfig, Boolean)] = {
    val existing = layout.configNames
    val terms = termsOf(source.selection.config.mkString, existing)
    val names = terms.flatMap { term =>
      val found = if (existing.contains(term)) Seq(term) else existing.filter(Glob(term).matches)
      if (found.isEmpty) throw DatasetErrors.configNotFound(source.snapshot.name, term, existing)
      found
    }.distinct
    if (names.size > 1 && source.selection.namesFiles) throw DatasetErrors.filesOfManyConfigs()

    val configs = names.map(name => layout.resolve(source.selection.copy(config = Some(name))))
    val folders = configs.flatMap(_.folders).distinct
    // The snapshot remembers this one listing, and answers those of the configs from it.
    if (folders.size > 1 && (existing.size <= ManyConfigs || folders.size > FewFolders))
      source.snapshot.list(commonFolder(folders))
    configs.map(config => config -> terms.contains(config.name))
  }

  private def termsOf(text: String, existing: Seq[String]): Vector[String] =
    if (existing.contains(text)) Vector(text)
    else {
      val terms = Literal.parse(text).filter(_.isArray) match {
        case Some(list) => list.items.map(_.asText).toVector
        case None => text.split(',').toVector.map(_.trim)
      }
      if (terms.nonEmpty) terms else throw OptionErrors.badValue("config", "a name, a glob or a list of them", text)
    }

  private def commonFolder(folders: Seq[String]): String = {
    val paths = folders.map(_.split('/').toSeq)
    val sharedDepth =
      paths.head.indices.segmentLength(depth => paths.forall(_.lift(depth) == paths.head.lift(depth)), 0)
    paths.head.take(sharedDepth).mkString("/")
  }
}
