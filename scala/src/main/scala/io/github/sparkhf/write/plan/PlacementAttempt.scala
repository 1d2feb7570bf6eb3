package io.github.sparkhf.write.plan

import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.store.DataFile

/**
 * What one choice of paths for a write's files would do to the patterns of every split.
 *
 * @param kept
 *   the files that stay in the written split
 * @param stays
 *   whether a file holds data and stays in the dataset
 * @param isOrdered
 *   whether the files must load in the order of their rows. Partitions load in the order of their folders
 */
private[plan] final class PlacementAttempt(
    state: DatasetState,
    kept: Seq[String],
    stays: DataFile => Boolean,
    placed: Placed,
    isOrdered: Boolean
) {
  private val after = GlobBuilder.over(state.snapshot, stays, placed.paths)
  private val expected = kept ++ placed.paths
  private val dropped = state.ownFiles.map(_.path).toSet -- kept

  private val followers = state.overlaps.followers
  private val bystanders = state.others.diff(followers)
  private val disturbed = bystanders.filter(split => !split.config.isInferred && placed.paths.exists(split.takes))

  /** The written split's patterns that are worth keeping. Those that a write made matter only while they match. */
  private val ownBefore: Seq[Glob] = state.own match {
    case None => Nil
    case Some(own) if own.config.isInferred => GlobBuilder.over(state.snapshot, stays).describe(kept)
    case Some(own) if kept.isEmpty => authored(own).filter(glob => placed.paths.exists(glob.selects))
    case Some(own) => own.patterns.filter(glob => authored(own).contains(glob) || expected.exists(glob.selects))
  }

  private val ownChoices = Seq(ownBefore, (ownBefore ++ placed.patterns).distinct, placed.patterns)

  private lazy val ownInOrder: Option[Seq[Glob]] =
    ownChoices.find(patterns => if (isOrdered) after.resolve(patterns) == expected else givesJust(patterns, expected))

  def onlyAddsPatterns: Boolean = disturbed.isEmpty && ownInOrder.isDefined

  def keepsPatterns: Boolean = onlyAddsPatterns && {
    val hasNoneToKeep = kept.isEmpty && state.declaredOwn.forall(authored(_).isEmpty)
    (hasNoneToKeep || ownInOrder.contains(ownBefore)) &&
    state.overlaps.spanning.forall(split => placed.paths.forall(split.takes))
  }

  def result: FilePlacement = {
    // Inferred splits can all change with one new file, and must be spelt out once the card names configs.
    val inferred = bystanders.filter { split =>
      lazy val base = state.dataDirOf(split.config.name)
      split.config.isInferred &&
      (split.config.name == state.configName || placed.paths.exists(FileNames.isInside(_, base)))
    }
    val narrowed = (disturbed ++ inferred).map(split => split -> narrow(split, split.files.map(_.path)))
    FilePlacement(placed.paths, ownPatterns, (narrowed ++ followers.map(split => split -> follow(split))).toMap)
  }

  /** A wildcard that the author wrote outweighs the order of the rows, and decides it. */
  private def ownPatterns: Seq[Glob] = {
    def asAuthored =
      if (state.declaredOwn.forall(authored(_).isEmpty)) None else ownChoices.find(givesJust(_, expected))
    val added = if (isOrdered) placed.paths else placed.paths.sorted(Glob.codePointOrder)
    ownInOrder.orElse(asAuthored).getOrElse(after.describe(kept) ++ after.describe(added))
  }

  /** The follower's own patterns, and one more if they miss new files that belong to it. */
  private def follow(split: ExistingSplit): Seq[Glob] = {
    val gained = if (state.overlaps.spanning.contains(split)) placed.paths else placed.paths.filter(split.takes)
    val files = split.files.map(_.path).filterNot(dropped) ++ gained
    val inUse = split.patterns.filter { glob =>
      files.exists(glob.selects) || glob.literal.isEmpty && !split.config.isInferred
    }
    Iterator(() => Nil, () => placed.patterns, () => after.describe(gained.filterNot(split.takes)))
      .map(more => (inUse ++ more()).distinct)
      .find(givesJust(_, files))
      .getOrElse(narrow(split, files))
  }

  /** A list of files in place of the author's wildcard would miss whatever they add later. */
  private def narrow(split: ExistingSplit, files: Seq[String]): Seq[Glob] = {
    val patterns = after.describe(files)
    if (!split.config.isInferred && patterns.diff(split.patterns).count(_.literal.isDefined) > 1)
      throw WriteErrors.patternTakesNewFiles(state.label, split.label, split.wildcards.map(_.pattern))
    patterns
  }

  private def authored(split: ExistingSplit): Seq[Glob] = split.wildcards.filterNot(ShardPaths.isMade(_, split.name))

  private def givesJust(patterns: Seq[Glob], files: Seq[String]): Boolean =
    after.resolve(patterns).sorted == files.sorted
}
