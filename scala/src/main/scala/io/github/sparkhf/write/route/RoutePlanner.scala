package io.github.sparkhf.write.route

import io.github.sparkhf.dataset.Card
import io.github.sparkhf.errors.RouteErrors
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.Features
import io.github.sparkhf.write.plan._
import io.github.sparkhf.write.task.WrittenFile

/**
 * Plans the writes to several splits as one change: each as a write of its own, on the dataset as those before it
 * leave it. It changes nothing itself.
 *
 * @param routes
 *   in the order in which they are to be added
 */
private final class RoutePlanner(snapshot: Snapshot, request: WriteRequest, routes: Seq[Route]) {
  private val card = Card.load(snapshot)
  private val draft = if (request.options.configColumn.isDefined) Some(new CardDraft(snapshot, card)) else None
  private val isRoute = routes.toSet

  private var waiting = routes.map(route => route.config -> route.split).toSet
  private var total = Change("", Nil, Nil, Nil, None)
  private var written = Vector.empty[WrittenFile]
  private var featuresByPath = Map.empty[String, Features]

  /** The dataset with all that has been added, seen from the route. */
  def stateOf(route: Route): DatasetState = {
    waiting -= route.config -> route.split
    val cards = draft.map(_.excerptFor(route)).getOrElse(total.cards)
    val ofSplit = request.copy(
      options = request.options.forSplit(route.config, route.split),
      batch = None,
      alsoReplaced = if (request.mode == WriteMode.Overwrite) waiting else Set.empty
    )
    new DatasetState(new PendingSnapshot(snapshot, total.copy(cards = cards), written, featuresByPath), ofSplit)
  }

  /** @param change planned on the state that `stateOf` gave last */
  def add(state: DatasetState, change: Change, files: Seq[WrittenFile], features: Features): Unit = {
    for (other <- state.followers if isRoute(Route(other.config.name, other.name)))
      throw RouteErrors.sharedFiles(state.label, other.label)
    draft.foreach(_.update(state.card, change.cards.toMap))
    total = total.andThen(change)
    written ++= files
    featuresByPath ++= change.files.map { case (path, _) => path -> features }
  }

  def result(title: String): Change = total.copy(
    title = title,
    cards = draft.map(_.texts(request.options.card)).getOrElse(total.cards),
    receipt = request.receipt.map(done => done.path -> done.text)
  )
}
