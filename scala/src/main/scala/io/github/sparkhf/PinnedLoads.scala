package io.github.sparkhf

import java.lang.ref.Reference
import java.lang.ref.SoftReference
import java.lang.ref.WeakReference
import java.util.AbstractMap.SimpleImmutableEntry
import java.util.concurrent.ConcurrentHashMap
import java.util.{Map => JavaMap}

import org.apache.commons.codec.digest.DigestUtils
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.compat.Callers
import io.github.sparkhf.compat.SessionValue
import io.github.sparkhf.errors.OptionErrors
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.read.UnionLoader
import io.github.sparkhf.read.scan.DatasetUnion
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.store.RepoSnapshot

/**
 * Keeps a DataFrame at the state in which it was loaded. Spark Connect runs the `load` again for each query, and
 * classic Spark 4 for `writeTo`. So Python gives each `load` an id, and the session remembers what that id found.
 */
private object PinnedLoads {

  /** The dataset's version, and the dataset or a reference to it. */
  private type Pin = JavaMap.Entry[String, AnyRef]

  private val CommitPrefix = "commit "
  private val pinsOfSession = new SessionValue[ConcurrentHashMap[String, Pin]]("pinned loads")

  def load(spark: SparkSession, passed: Options, userSchema: Option[StructType]): DatasetUnion = {
    val options = passed.without(ReadOptions.LoadId)
    passed.text(ReadOptions.LoadId) match {
      case None => UnionLoader.load(spark, options, userSchema)
      case Some(id) =>
        val pins = pinsOfSession.getOrSet(spark)(new ConcurrentHashMap[String, Pin])
        val key = DigestUtils.sha256Hex((Seq(id) ++ userSchema.map(_.json) ++ options.withoutToken).mkString("\n"))
        val pin = Option(pins.get(key))
        pin.flatMap(datasetIn).getOrElse {
          val dataset = pin match {
            case None => UnionLoader.load(spark, options, userSchema)
            case Some(lost) => loadAgain(spark, options, userSchema, lost.getKey)
          }
          pins.put(key, new SimpleImmutableEntry[String, AnyRef](versionOf(dataset), holderOf(dataset)))
          dataset
        }
    }
  }

  /**
   * A classic DataFrame holds its dataset itself. On Spark Connect nothing else does: a repo can be opened again at its
   * commit, but the listing of a bucket or folder must stay until the session ends.
   */
  private def holderOf(dataset: DatasetUnion): AnyRef =
    if (!Callers.isSparkConnect) new WeakReference(dataset)
    else if (dataset.snapshots.forall(_.commit.nonEmpty)) new SoftReference(dataset)
    else dataset

  /** Nothing if it was collected, or if Spark Connect has since loaded our classes anew. */
  private def datasetIn(pin: Pin): Option[DatasetUnion] = {
    val kept = pin.getValue match {
      case reference: Reference[_] => reference.get
      case other => other
    }
    kept match {
      case dataset: DatasetUnion => Some(dataset)
      case _ => None
    }
  }

  private def loadAgain(spark: SparkSession, passed: Options, userSchema: Option[StructType], version: String) = {
    val options = new ReadOptions(passed)
    val sources = Source.openAll(spark, options).zip(version.split('\n')).map { case (source, pin) =>
      source.snapshot match {
        case head: RepoSnapshot if pin.startsWith(CommitPrefix) =>
          source.copy(snapshot = new RepoSnapshot(head.api, pin.stripPrefix(CommitPrefix)))
        case _ => source
      }
    }
    val dataset = UnionLoader.load(spark, sources, options, userSchema)
    if (versionOf(dataset) == version) dataset else throw OptionErrors.loadForgotten(sources.head.snapshot.name)
  }

  /** A line for each path: its commit, or else a digest of the files that are read. */
  private def versionOf(dataset: DatasetUnion): String = {
    lazy val files = dataset.members.flatMap(member => member.snapshot.commit ++ member.segments.flatMap(_.files))
    lazy val digest = DigestUtils.sha256Hex(files.mkString("\n"))
    val readsOwnFiles = dataset.members.forall(_.request.nonEmpty)
    val lines = dataset.snapshots.map(_.commit).map {
      case Some(commit) if readsOwnFiles => CommitPrefix + commit
      case _ => digest
    }
    lines.mkString("\n")
  }
}
