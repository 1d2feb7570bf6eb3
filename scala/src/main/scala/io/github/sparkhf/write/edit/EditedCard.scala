package io.github.sparkhf.write.edit

import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features
import io.github.sparkhf.types.StoredTypes
import io.github.sparkhf.write.plan._

/**
 * The card after files are replaced. Every split that held an old file holds its successors, whatever its config, and
 * no other split gains one. A card that stays true is left alone.
 *
 * @param after
 *   the dataset with the new files and the old card
 * @param features
 *   those of the edited config once the edit is made
 */
private[edit] final class EditedCard(
    state: DatasetState,
    after: Snapshot,
    rules: StoreRules,
    placed: Seq[PlacedReplacement],
    features: => Features,
    changesFeatures: Boolean
) {
  private val successors: Map[String, Seq[String]] =
    placed.flatMap(one => (one.old.head.path -> one.paths) +: one.old.tail.map(_.path -> Nil)).toMap
  private val written = placed.flatMap(_.files).toMap

  private val globs = GlobBuilder.over(after, state.isData)

  /** The configs that lose rows or gain some. */
  private val edited: Seq[String] =
    (state.configName +: state.splits.filter(split => successors.keys.exists(split.holds)).map(_.config.name)).distinct

  /** The splits of those, and of the configs whose patterns would take a new name. */
  private val splits: Seq[ExistingSplit] = {
    val newPaths = written.keys.filterNot(successors.contains)
    val names = edited ++ state.splits.filter(split => newPaths.exists(split.mayGain)).map(_.config.name)
    state.splits.filter(split => names.contains(split.config.name) && split.files.nonEmpty)
  }

  private lazy val configs: Seq[PlannedConfig] = splits.map(_.config.name).distinct.map { name =>
    PlannedConfig(name, splits.filter(_.config.name == name).map(planned), changesRows = edited.contains(name))
  }

  def texts: Seq[(String, String)] =
    if (staysTrue) Nil
    else {
      val newFeatures = if (changesFeatures) edited.map(_ -> features).toMap else Map.empty[String, Features]
      val oldRows = placed.flatMap(one => one.old.map(_.path).zip(one.oldRows)).toMap
      def count(config: PlannedConfig) = if (rules.isAtomic) new SplitSizes(state, config, oldRows).after else None
      new CardUpdate(state, configs, Some(features), count, newFeatures).texts
    }

  private def staysTrue: Boolean = {
    val needsMoreThanPatterns = state.request.options.card.nonEmpty || needsCounts || needsFeatures || emptiesSplit
    !needsMoreThanPatterns && splits.forall(keepsPatterns)
  }

  /** Counts that the card has must follow the edit, and every overwrite of a repo states them. */
  private def needsCounts: Boolean = {
    val hasCounts = state.card.legacyInfos.nonEmpty || edited.flatMap(state.card.infos.get).exists(_.has("splits"))
    (hasCounts && placed.nonEmpty) || (state.request.overwrites && rules.isAtomic)
  }

  /** The types of JSON are inferred from its rows, so other rows could give others. */
  private def mustStateTypes: Boolean = state.format == FileFormat.JsonLines && placed.nonEmpty &&
    (changesFeatures || state.config.forall(_.features.isEmpty))

  /** A bucket does without a card where it can. */
  private def needsFeatures: Boolean = mustStateTypes || changesFeatures && {
    val isSelfDescribing = StoredTypes.isSelfDescribing(features, FeatureTypes.schemaOf(features))
    rules.isAtomic || !isSelfDescribing || splits.exists(_.config.features.isDefined)
  }

  /** `datasets` must not see a split without rows beside others. */
  private def emptiesSplit: Boolean = written.values.exists(_.rows == 0) && splits.size > 1

  private def keepsPatterns(split: ExistingSplit): Boolean =
    if (!split.config.isInferred) patternsAfter(split) == split.patterns
    else
      layoutAfter.config(split.config.name).exists { config =>
        config.splitNames == split.config.splitNames && config.files(split.name).map(_.path) == pathsAfter(split)
      }

  private lazy val layoutAfter = new DatasetLayout(after, state.card)

  private def planned(split: ExistingSplit): PlannedSplit = {
    val kept = split.files.filterNot(file => successors.contains(file.path))
    PlannedSplit(split.name, patternsAfter(split), split.files, kept, pathsAfter(split).flatMap(written.get))
  }

  private def pathsAfter(split: ExistingSplit): Seq[String] = split.files.flatMap(file => following(file.path))

  private def following(path: String): Seq[String] = successors.getOrElse(path, Seq(path))

  /** The author's patterns with the new names for the old, if they give just the right files in the right order. */
  private def patternsAfter(split: ExistingSplit): Seq[Glob] = {
    val wanted = pathsAfter(split)
    val authored = split.patterns.flatMap { glob =>
      glob.literal match {
        case Some(path) if following(path) != Seq(path) => following(path).map(next => Glob(Glob.escape(next)))
        case _ => Seq(glob)
      }
    }
    if (!split.config.isInferred && globs.resolve(authored).distinct == wanted) authored else globs.describe(wanted)
  }
}
