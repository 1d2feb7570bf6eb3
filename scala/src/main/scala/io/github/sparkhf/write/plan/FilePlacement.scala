package io.github.sparkhf.write.plan

import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.task.WrittenFile

/**
 * Where a write's files go, and the patterns by which every split then has just the right files.
 *
 * @param patterns
 *   the written split's
 * @param otherPatterns
 *   for the other splits that follow the write, or whose own patterns would take the wrong files
 */
private[plan] final case class FilePlacement(
    paths: Seq[String],
    patterns: Seq[Glob],
    otherPatterns: Map[ExistingSplit, Seq[Glob]]
)

private[plan] object FilePlacement {

  /** Prefers a place where no pattern of the card's author changes, and then one where patterns are only added. */
  def find(
      state: DatasetState,
      kept: Seq[DataFile],
      deleted: Set[String],
      files: Seq[WrittenFile],
      rules: StoreRules
  ): FilePlacement = {
    val keptPaths = kept.map(_.path)
    val stays = (file: DataFile) => !deleted(file.path) && state.isData(file)
    val isOrdered = files.forall(_.partition.isEmpty)

    def attempts = places(state, kept, isOrdered, rules).iterator.flatMap { place =>
      val staying = state.filesAround(place.folder).map(_.path).filterNot(deleted)
      val shards = new ShardPaths(place.folder, place.stem, staying, keptPaths.toSet, rules, state.format)
      val placed = shards.place(files, if (place.opensShelf) shards.unused else shards.current)
      placed.map(new PlacementAttempt(state, keptPaths, stays, _, isOrdered)).iterator
    }
    val best = attempts.find(_.keepsPatterns).orElse(attempts.find(_.onlyAddsPatterns)).orElse(attempts.find(_ => true))
    best.getOrElse(throw WriteErrors.folderFull(state.folder, state.snapshot.name, rules.maxPerFolder)).result
  }

  /** @param stem what the names of the files start with */
  private final case class Place(folder: String, stem: String, opensShelf: Boolean = false)

  /** The places to try, best first. */
  private def places(state: DatasetState, kept: Seq[DataFile], isOrdered: Boolean, rules: StoreRules): Seq[Place] = {
    val split = state.request.options.split
    val dataDir = state.request.options.dataDir
    val wildcards = (state.declaredOwn.toSeq ++ state.overlaps.spanning).flatMap(_.wildcards)
    val neighbour = state.declaredOwn.flatMap(_ => kept.lastOption.orElse(state.ownFiles.headOption))

    // A pattern may ask for a start such as `shard-`, and appended files must sort after the old ones.
    val stems =
      if (!rules.isAtomic) Seq(split)
      else split +: (wildcards.map(nameStart(_) + split) ++ kept.lastOption.map(stemAfter(_, split)))
    val besideNeighbour = for {
      file <- neighbour.toSeq if isOrdered && Partitions.sealedFolders(file).isEmpty
      stem <- stems
    } yield Place(dataDir.getOrElse(folderOf(file.path)), stem)

    val first = Place(state.firstFolder, split)
    val apart = first.copy(opensShelf = true) +:
      wildcards.map(glob => Place(glob.folder, split, opensShelf = true)).filter(_ => neighbour.isDefined) :+
      Place(state.folder, split) :+
      Place(state.folder, split, opensShelf = true) :+
      Place(s"${state.configName}-$split", split)
    ((first +: besideNeighbour) ++ (if (dataDir.isDefined) Nil else apart)).distinct
  }

  private def nameStart(glob: Glob): String = baseName(glob.pattern).takeWhile(!"*?[".contains(_))

  private def stemAfter(file: DataFile, split: String): String = FileNames.parse(file.name) match {
    case Some((stem, _)) => stem
    case None => s"${file.name.takeWhile(_ != '.')}_$split"
  }
}
