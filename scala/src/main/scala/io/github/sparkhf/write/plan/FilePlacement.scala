package io.github.sparkhf.write.plan

import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.WrittenFile

/**
 * Where a write's files go, and the patterns by which every split then has just the right files.
 *
 * @param patterns
 *   the written split's
 * @param pinned
 *   exact patterns for the other splits whose own would now take other files
 */
private[plan] final case class FilePlacement(
    paths: Seq[String],
    patterns: Seq[Glob],
    pinned: Map[ExistingSplit, Seq[Glob]]
)

private[plan] object FilePlacement {

  /** Prefers a place where no pattern of the card's author has to change. */
  def find(
      state: DatasetState,
      kept: Seq[DataFile],
      deleted: Set[String],
      files: Seq[WrittenFile],
      rules: StoreRules
  ): FilePlacement = {
    val options = state.request.options
    // Beside a hidden folder the deletes come after the card, whose patterns must not take those files meanwhile.
    val staying = state.allFiles.filterNot(file => deleted(file.path) && rules.hiddenFolder.isEmpty)
    val keptPaths = kept.map(_.path)
    def shelves(folder: String) = new ShardPaths(folder, options.split, staying.map(_.path), keptPaths.toSet, rules)

    val home = shelves(FileNames.join(state.folder +: rules.hiddenFolder.toSeq: _*))
    def places: Iterator[Placed] = {
      val alternatives = Iterator(
        () => home.place(files, home.current),
        () => home.place(files, home.unused),
        () => { val apart = shelves(s"${state.configName}-${options.split}"); apart.place(files, apart.current) }
      )
      alternatives.take(if (options.dataDir.isDefined || rules.hiddenFolder.isDefined) 1 else 3).flatMap(_().iterator)
    }

    val stayingData = staying.filter(state.isData).map(_.path)
    val attempts = places.map(new Attempt(state, keptPaths, stayingData, _, files.forall(_.partition.isEmpty)))
    val (first, all) = attempts.duplicate
    all.find(_.isClean).orElse(if (first.hasNext) Some(first.next()) else None).map(_.result).getOrElse {
      throw WriteErrors.folderFull(state.folder, state.snapshot.name, rules.maxPerFolder)
    }
  }

  /** Partitions lie in their folders' order, so only unpartitioned files can keep the order of their rows. */
  private final class Attempt(
      state: DatasetState,
      kept: Seq[String],
      staying: Seq[String],
      placed: Placed,
      isOrdered: Boolean
  ) {
    private val after = new GlobBuilder(staying ++ placed.paths)
    private val expected = kept ++ placed.paths

    private val declared = state.others.filterNot(_.config.isInferred)
    private val disturbed = declared.filter(split => placed.paths.exists(split.takes))

    private lazy val usual: Option[Seq[Glob]] = {
      val before = state.own.filter(_ => kept.nonEmpty).fold(Seq.empty[Glob]) { own =>
        if (own.config.isInferred) new GlobBuilder(staying).describe(kept)
        else own.patterns.filter(glob => expected.exists(glob.selects))
      }
      Seq(before, (before ++ placed.patterns).distinct).find { patterns =>
        val found = after.resolve(patterns)
        if (isOrdered) found == expected else found.sorted == expected.sorted
      }
    }

    def isClean: Boolean = disturbed.isEmpty && usual.isDefined

    def result: FilePlacement = {
      val added = if (isOrdered) placed.paths else placed.paths.sorted(Glob.codePointOrder)
      // Inferred splits can all change with one new file, and must be spelt out once the card names configs.
      val inferred = state.others.filter { split =>
        lazy val base = state.dataDirOf(split.config.name)
        split.config.isInferred &&
        (split.config.name == state.configName || placed.paths.exists(FileNames.isInside(_, base)))
      }
      val pinned = (disturbed ++ inferred).map(split => split -> after.describe(split.files.map(_.path)))
      FilePlacement(placed.paths, usual.getOrElse(after.describe(kept) ++ after.describe(added)), pinned.toMap)
    }
  }
}
