package io.github.sparkhf.write.route

import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.errors.HuggingFaceException.choices
import io.github.sparkhf.write.plan.DatasetState

/** The split that some rows go to. */
private[write] final case class Route(config: String, split: String)

private[write] object Route {
  private val UsualSplits = Seq("train", "validation", "test")

  /** The order in which new configs and splits enter the card: the usual names first, as `datasets` lists them. */
  def inOrder(routes: Iterable[Route]): Seq[Route] = {
    val byName = Glob.codePointOrder
    routes.toVector.sortBy { route =>
      val place = if (UsualSplits.contains(route.split)) UsualSplits.indexOf(route.split) else UsualSplits.size
      (route.config != Card.DefaultConfig, route.config, place, route.split)
    }(Ordering.Tuple4(Ordering.Boolean, byName, Ordering.Int, byName))
  }

  /** The splits in words. */
  def label(routes: Seq[Route]): String = {
    val configs = routes.map(_.config).distinct
    if (configs.size > 1) s"${routes.size} splits in ${configs.size} configs"
    else if (routes.size > 1) s"splits ${choices(routes.map(_.split))}${DatasetState.inConfig(configs.head)}"
    else DatasetState.label(configs.head, routes.head.split)
  }
}
