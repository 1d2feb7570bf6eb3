package io.github.sparkhf.write.route

import io.github.sparkhf.dataset.FileNames
import io.github.sparkhf.errors.RouteErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.write.plan._

/**
 * The splits that a routed overwrite takes its own rows from. If it writes the rows back and one of these gets none, a
 * filter may have been meant to delete its rows, or only to choose the other splits. The user has to say which.
 *
 * @param existing
 *   the splits that rows may go to, with their files
 */
private final class SourceSplits(start: DatasetState, origin: RowOrigin, existing: Map[Route, Seq[DataFile]]) {
  private val mayEmpty = start.request.options.dynamicOverwrite.contains(false)

  private lazy val read: Set[Route] = {
    val inputs = origin.rowInputs.filter(input => ReadHistory.of(input).exists(_.isFromStoreOf(start)))
    val addresses =
      (for (input <- inputs; segment <- input.segments; file <- segment.files)
        yield KnownFile.addressOf(input.snapshot, file.path)).toSet
    // Another revision may have other files under the same names.
    val names = (for {
      input <- inputs if ReadHistory.of(input).exists(past => past.isFromDatasetOf(start) && !past.namesFiles)
      segment <- input.segments
    } yield Route(input.config, segment.slice.split)).toSet
    def wasRead(file: DataFile) = addresses(KnownFile.addressOf(start.snapshot, file.path))
    existing.collect { case (route, files) if files.nonEmpty && (names(route) || files.exists(wasRead)) => route }.toSet
  }

  /** The splits to overwrite without rows, if these get rows. Fails if that would remove rows unasked. */
  def toEmpty(written: Set[Route]): Seq[Route] =
    if (start.request.mode != WriteMode.Overwrite) Nil
    else {
      val left = leftOf(read, written)
      val withRows = left.filter(hasRows)
      if (withRows.nonEmpty && !mayEmpty) throw RouteErrors.noRowsLeft(Route.label(withRows), start.snapshot.name)
      // A guess is reason to ask, but never to empty a split.
      val doubtful = Route.inOrder(hiddenSources.flatMap(leftOf(_, written)).toSet -- left).filter(hasRows)
      if (doubtful.nonEmpty) throw RouteErrors.mayHaveNoRowsLeft(Route.label(doubtful), start.snapshot.name)
      if (written.isEmpty && withRows.isEmpty) Nil else left
    }

  /** The sources that get no rows, unless all rows go elsewhere. */
  private def leftOf(sources: Set[Route], written: Set[Route]): Seq[Route] =
    if (written.nonEmpty && !written.exists(sources)) Nil
    else Route.inOrder(sources -- written).filterNot(followerOf(written))

  private def hasRows(route: Route): Boolean = !existing(route).forall(FileNames.isPlaceholder)

  /**
   * Sets of splits that rows without a lineage may have come from. A checkpoint may hold whatever the session has read.
   * Local rows and RDDs are mostly new, so they are suspected only of a load that took several splits at once.
   */
  private def hiddenSources: Seq[Set[Route]] = {
    val reads = ReadHistory.of(origin.session).filter(past => past.isFromDatasetOf(start) && !past.namesFiles)
    def routesOf(some: Seq[PastRead]) =
      (for (past <- some; split <- past.splits) yield Route(past.config, split)).toSet.filter(existing.contains)
    val isOnlyJoinedToSources = read.nonEmpty && !origin.query.exists(_.hasUnion)
    if (!origin.hasCutLineage || isOnlyJoinedToSources) Nil
    else if (origin.query.exists(_.hasCheckpoint)) Seq(routesOf(reads))
    else reads.map(past => routesOf(reads.filter(past.isOfSameLoadAs))).filter(_.size > 1).distinct
  }

  /** A config that spans written ones changes with them. */
  private def followerOf(written: Set[Route]): Route => Boolean = {
    val configByPath =
      (for (route <- written; file <- existing.getOrElse(route, Nil)) yield file.path -> route.config).toMap
    route => existing(route).exists(file => configByPath.get(file.path).exists(_ != route.config))
  }
}
