package io.github.sparkhf.write.commit

import java.util.UUID

import scala.util.Try

import org.slf4j.LoggerFactory

import io.github.sparkhf.hub.RepoWriteApi
import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.RepoSnapshot
import io.github.sparkhf.store.Snapshot
import io.github.sparkhf.write.plan.Change
import io.github.sparkhf.write.plan.InMemorySnapshot

/**
 * Publishes a write that fits neither one commit nor a pull request. Its files are committed in batches to a folder
 * that `datasets` skips unless the card names it; one commit then turns the card to them, and later ones delete the old
 * files.
 */
private final class HiddenStaging(api: RepoWriteApi, branch: String, options: WriteOptions) {
  val folder: String = s"__${UUID.randomUUID().toString.take(8)}"

  private var batchSize = options.maxOperationsPerCommit

  /** `plan` must place the files in `folder`, and leave none of the files that it deletes in any split's patterns. */
  def publish(plan: Snapshot => Option[Change]): Unit = {
    var replaced = Seq.empty[DataFile]
    def switchCard(snapshot: Snapshot): Option[Change] =
      plan(new InMemorySnapshot(snapshot, snapshot.list("").filterNot(isStaged))).map { change =>
        replaced = snapshot.find(change.deletes)
        change.copy(files = Nil, deletes = Nil)
      }

    for (change <- plan(head())) {
      def takeBack(): Unit = Try(delete(head().list("").filter(isStaged), "Remove the files of a failed write"))
      try inBatches(change.files)((_, batch) => Change("Add files that are not in use yet", batch, Nil, Nil, None))
      catch { case error: RuntimeException => takeBack(); throw error }

      val turning = publisher()
      var isWanted = true
      try turning.publish(head(), snapshot => { val due = switchCard(snapshot); isWanted = due.isDefined; due })
      catch { case error: RuntimeException if !turning.mayHaveLanded => takeBack(); throw error }

      if (!isWanted) takeBack()
      else
        for (error <- Try(delete(replaced, "Remove replaced files")).failed)
          HiddenStaging.log.warn(s"The write is published, but files that it replaced are left: ${error.getMessage}")
    }
  }

  private def isStaged(file: DataFile): Boolean = file.path.split('/').contains(folder)

  private def delete(files: Seq[DataFile], title: String): Unit = inBatches(files) { (snapshot, batch) =>
    Change(title, Nil, snapshot.find(batch.map(_.path)).intersect(batch).map(_.path), Nil, None)
  }

  private def inBatches[A](items: Seq[A])(change: (Snapshot, Seq[A]) => Change): Unit = {
    var rest = items.toVector
    while (rest.nonEmpty) {
      val batch = rest.take(batchSize)
      try {
        publisher().publish(head(), snapshot => Some(change(snapshot, batch)))
        rest = rest.drop(batch.size)
      } catch { case _: TooLarge if batch.size > 1 => batchSize = batch.size / 2 }
    }
  }

  private def publisher() = new RepoPublisher(api, branch, options, stages = false)

  private def head() = new RepoSnapshot(api.repo, api.repo.head(Some(branch)).commit)
}

private object HiddenStaging {
  private val log = LoggerFactory.getLogger(classOf[HiddenStaging])
}
