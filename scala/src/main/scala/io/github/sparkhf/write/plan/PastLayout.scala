package io.github.sparkhf.write.plan

import scala.collection.concurrent.TrieMap

import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.store.Snapshot

/** The splits of a repo at the commit of a past read. The reads of many configs share one, and so one parsed card. */
private[plan] final class PastLayout(snapshot: Snapshot) {
  private lazy val layout = new DatasetLayout(snapshot, Card.load(snapshot))
  private val filesBySplit = TrieMap.empty[(String, String), Set[KnownFile]]

  /** What the split held that the write would have gone to. */
  def filesOf(target: DatasetState): Set[KnownFile] = {
    val options = target.request.options
    val wasAnotherDefault = options.config.isEmpty && !layout.configNames.contains(target.configName)
    val config = if (wasAnotherDefault) layout.defaultConfig.getOrElse(target.configName) else target.configName
    def files = layout.config(config).toSeq.flatMap(_.files(options.split))
    filesBySplit.getOrElseUpdate((config, options.split), files.map(KnownFile.of(snapshot, _)).toSet)
  }
}
