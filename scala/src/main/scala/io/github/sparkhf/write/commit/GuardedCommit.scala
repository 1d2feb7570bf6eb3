package io.github.sparkhf.write.commit

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan.Change
import io.github.sparkhf.write.plan.DatasetState
import io.github.sparkhf.write.plan.OverwriteGuard

/** The commit of a write or an edit of one split, with the checks that each attempt must pass. Runs on the driver. */
private[write] object GuardedCommit {

  /**
   * @param plan
   *   what to change in a given state of the dataset, if anything; asked again when another writer was faster
   * @return
   *   the web address of the result, unless there was nothing to change
   */
  def publish(destination: Destination, start: DatasetState, guard: OverwriteGuard)(
      plan: DatasetState => Option[Change]
  ): Option[String] = {
    def checkedChange(snapshot: Snapshot): Option[Change] = {
      val state = start.at(snapshot)
      val planned = plan(state)
      for (change <- planned) {
        guard.checkChange(state, change)
        destination.checkPrivate(start.request.options)
      }
      planned
    }
    guard.publishing(Cancellable.orElse(CommitErrors.cancelled(start.label))(destination.publish(checkedChange)))
  }
}
