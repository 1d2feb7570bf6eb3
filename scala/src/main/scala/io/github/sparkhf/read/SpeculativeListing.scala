package io.github.sparkhf.read

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Json
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.Partitions
import io.github.sparkhf.dataset.SplitExpression
import io.github.sparkhf.read.scan.Source

/**
 * Lists a split and resolves its first file while the card is still on its way, which saves `load` two round trips. It
 * only fills the snapshot's caches, so a wrong guess or a failure changes no result.
 */
private object SpeculativeListing {
  private val pool = new Background("head-start", 8)

  def apply(source: Source): Unit = {
    import source._
    if (snapshot.commit.nonEmpty && (snapshot.likelyConfigs.nonEmpty || selection.namesFiles)) pool.submit {
      val card = Card(standaloneYaml = snapshot.likelyConfigs.map(configs => Json.obj("configs" -> configs).toString))
      val config = new DatasetLayout(snapshot, card).resolve(selection)
      val first = config.files(SplitExpression.parse(split, config.splitNames).head.split).headOption
      // A query of partitions may need nothing from the first.
      first.filter(Partitions.sealedFolders(_).isEmpty).foreach(snapshot.source.prepare)
    }
  }
}
