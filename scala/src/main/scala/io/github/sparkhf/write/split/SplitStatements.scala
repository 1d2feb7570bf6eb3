package io.github.sparkhf.write.split

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.auth.Notices
import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.errors.SplitErrors
import io.github.sparkhf.errors.WriteErrors
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.commit.Destination
import io.github.sparkhf.write.copy.FileCopy
import io.github.sparkhf.write.plan._

/**
 * Drops or renames the split that the options name, in one commit and without a Spark job.
 *
 * @param seen
 *   the dataset as the statement found it
 */
private[sparkhf] final class SplitStatements(options: WriteOptions, seen: Snapshot) {
  private val request = WriteRequest(options, new StructType(), WriteMode.Overwrite)
  private val destination = Cancellable(Destination(request, Some(seen)))
  private val start = Cancellable(new DatasetState(destination.before, request))

  // A bucket's folder that only holds stages can be read as a table, but the files are those of the stages.
  if (start.ownFiles.isEmpty) throw SplitErrors.notASplit(start.snapshot.name)

  /** False if another writer has dropped it first. */
  def drop(): Boolean = {
    val address = publish(state => new SplitRemoval(state, destination.rules).change)
    for (page <- address) Notices.tell(s"Dropped the ${start.label}: $page")
    address.isDefined
  }

  def rename(name: String): Unit = {
    if (!WriteOptions.isSplitName(name)) throw WriteErrors.badSplitName(name)
    val address =
      publish(state => Some(new SplitRenaming(state, name, destination.rules, FileCopy.within(seen, _)).change))
    for (page <- address) Notices.tell(s"Renamed the ${start.label} to '$name': $page")
  }

  private def publish(plan: DatasetState => Option[Change]): Option[String] =
    Cancellable.orElse(CommitErrors.cancelled(start.label)) {
      val guard = new OverwriteGuard(start, RowOrigin(None))
      destination.open(start.usualPath, Nil)
      guard.publishing(destination.publish { snapshot =>
        val state = start.at(snapshot)
        val change = plan(state)
        // All files leave the split, also those that stay in the dataset.
        for (planned <- change) guard.checkChange(state, planned.copy(deletes = state.ownFiles.map(_.path)))
        change
      })
    }
}
