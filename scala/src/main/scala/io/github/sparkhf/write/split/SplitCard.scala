package io.github.sparkhf.write.split

import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.plan._

/** The card after a split is dropped or renamed. The features of all configs stay. */
private object SplitCard {

  /**
   * Whether the dataset does without a card, and the names of its files after the change still give the right splits.
   *
   * @param wanted
   *   the paths of each split
   */
  def isNeedless(state: DatasetState, change: Change, wanted: Seq[(String, Seq[String])]): Boolean =
    state.card.configs.isEmpty && state.card.infos.isEmpty && state.card.legacyInfos.isEmpty && {
      val after = new DatasetState(new PendingSnapshot(state.snapshot, change, Nil), state.request)
      after.splits.map(split => split.name -> split.files.map(_.path)).toMap == wanted.toMap
    }

  /** The patterns by which the split has just these of its files. Inferred ones are spelt out. */
  def patternsFor(split: ExistingSplit, files: Seq[DataFile], present: GlobBuilder): Seq[Glob] =
    if (files.isEmpty) Nil
    else if (split.config.isInferred) present.describe(files.map(_.path))
    else split.patterns.filter(glob => glob.literal.isEmpty || present.hasMatch(glob))

  /**
   * @param configs
   *   with all the splits that they had, under their old names. Those without patterns leave the card
   * @param renamed
   *   the new names of splits
   */
  def texts(
      state: DatasetState,
      rules: StoreRules,
      configs: Seq[PlannedConfig],
      renamed: Map[String, String] = Map.empty
  ): Seq[(String, String)] = {
    def newName(split: String) = renamed.getOrElse(split, split)
    def count(config: PlannedConfig): Option[Map[String, Size]] = {
      val withOldNames = configs.find(_.name == config.name).get
      val sizes = if (rules.isAtomic) new SplitSizes(state, withOldNames).after else None
      sizes.map(_.collect { case (split, size) if !renamed.values.exists(_ == split) => newName(split) -> size })
    }
    val after = configs.map { config =>
      val staying = config.splits.filter(_.patterns.nonEmpty)
      config.copy(splits = staying.map(split => split.copy(name = newName(split.name))))
    }
    new CardUpdate(state, after, None, count).texts
  }
}
