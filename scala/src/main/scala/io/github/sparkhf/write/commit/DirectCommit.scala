package io.github.sparkhf.write.commit

import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.RepoSnapshot
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan.Change

/** Publishes a change to a repo that uploads nothing and belongs to no one split. */
object DirectCommit {

  /** The file that a large change writes for its own ends, and so must leave to the publisher. */
  val StagingPath: String = RepoPublisher.StagedNote

  /**
   * As `Destination.publish`.
   *
   * @param head
   *   the branch that the options name
   */
  def publish(options: WriteOptions, head: RepoSnapshot)(plan: Snapshot => Option[Change]): Option[String] = {
    val known = if (options.revision.isEmpty) Some(head) else None
    new RepoDestination(new HubClient(options.access), head.name, options, known).publish(plan)
  }
}
