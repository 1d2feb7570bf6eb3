package io.github.sparkhf.write.plan

import java.lang.ref.WeakReference
import java.util.WeakHashMap

import scala.collection.mutable

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.read.scan.LoadedDataset
import io.github.sparkhf.store.HubSource
import io.github.sparkhf.store.Snapshot

/** Remembers what DataFrames and sessions have read, for as long as they live, so that no overwrite loses an update. */
object ReadHistory {
  private final class Session {
    val noted = new WeakHashMap[LoadedDataset, Unit]()
    val latest = mutable.LinkedHashMap.empty[Any, PastRead]
  }

  private val sessions = new WeakHashMap[SparkSession, Session]()
  private val frames = new WeakHashMap[LoadedDataset, Option[PastRead]]()
  private val layouts = new WeakHashMap[Snapshot, WeakReference[PastLayout]]()

  /** Notes that the session has loaded the dataset. Only the first call for a load counts. */
  def note(spark: SparkSession, dataset: LoadedDataset): Unit = synchronized {
    val session = sessions.computeIfAbsent(spark, _ => new Session)
    if (!session.noted.containsKey(dataset)) {
      session.noted.put(dataset, ())
      for (read <- pastRead(dataset)) {
        session.latest -= read.question
        session.latest(read.question) = read
      }
    }
  }

  /** The read behind a DataFrame and all that are derived from it; none if it is not from the Hub. */
  private[write] def of(dataset: LoadedDataset): Option[PastRead] =
    synchronized(frames.computeIfAbsent(dataset, pastRead(_)))

  /** The session's reads, newest first. */
  private[write] def of(spark: SparkSession): Seq[PastRead] =
    synchronized(Option(sessions.get(spark)).toVector.flatMap(_.latest.values).reverse)

  private def pastRead(dataset: LoadedDataset): Option[PastRead] = (dataset.snapshot.source, dataset.request) match {
    case (hub: HubSource, Some(request)) =>
      val selection = request.source.selection
      Some(
        new PastRead(
          hub.access.endpoint,
          dataset.snapshot,
          layoutOf(dataset.snapshot),
          selection,
          dataset.config,
          dataset.segments
        )
      )
    case _ => None
  }

  private def layoutOf(snapshot: Snapshot): PastLayout =
    Option(layouts.get(snapshot)).flatMap(known => Option(known.get)).getOrElse {
      val layout = new PastLayout(snapshot)
      layouts.put(snapshot, new WeakReference(layout))
      layout
    }
}
