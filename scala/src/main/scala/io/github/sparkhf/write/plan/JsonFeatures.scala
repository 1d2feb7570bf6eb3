package io.github.sparkhf.write.plan

import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.formats.api.FormatContext
import io.github.sparkhf.formats.json.JsonFormat
import io.github.sparkhf.options.Options
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/** The features of JSON files whose card has none. */
private object JsonFeatures {

  /** As a read of the split finds them, from a sample of the config's files. */
  def inferred(snapshot: Snapshot, config: ResolvedConfig, split: String): Features = {
    val options = Options(Map.empty).withDefaults(config.options)
    val context = FormatContext(snapshot, config, Seq(config.split(split)), options, None, None)
    FeatureTypes.featuresOf(JsonFormat.open(context).schema)
  }
}
