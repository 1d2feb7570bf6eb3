package io.github.sparkhf.formats.api

import io.github.sparkhf.common.Background
import io.github.sparkhf.dataset.ResolvedSplit
import io.github.sparkhf.errors.DataException
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.UsageException

/**
 * A sample of a split that is not being read, since in `datasets` one split names the columns of all. It is taken in
 * the background, and only if neither features nor a schema name them.
 *
 * @param name
 *   of the split that names the columns
 */
final class OtherSplit[A](context: FormatContext, name: Option[String])(sample: ResolvedSplit => A) {
  private val isNeeded = context.features.isEmpty && context.userSchema.isEmpty

  private val pending =
    for (split <- name if isNeeded && split != context.splits.head.name)
      yield OtherSplit.pool.submit(OtherSplit.unlessBroken(sample(context.config.split(split))))

  /** Waits for the sample. There is none if it is not needed or the split is broken. */
  def result: Option[A] = pending.flatMap(Background.await(_))
}

object OtherSplit {

  // Listing and sampling a split wait for work in the driver's pool, so they must not take up its threads.
  private val pool = new Background("other-split", 32)

  /** A split that is empty, ill declared or damaged harms no other. One that is out of reach is an error. */
  def unlessBroken[A](read: => A): Option[A] =
    try Some(read)
    catch {
      case refusal: HubError => throw refusal
      case _: DataException | _: UsageException => None
    }
}
