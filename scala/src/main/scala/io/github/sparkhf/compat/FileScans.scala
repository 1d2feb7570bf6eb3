package io.github.sparkhf.compat

import scala.util.control.NonFatal

import org.apache.commons.lang3.reflect.MethodUtils.invokeMethod
import org.apache.commons.lang3.reflect.MethodUtils.invokeStaticMethod
import org.apache.hadoop.fs.Path
import org.apache.hadoop.mapred.FileSplit
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit
import org.apache.spark.NarrowDependency
import org.apache.spark.SparkContext
import org.apache.spark.rdd.HadoopRDD
import org.apache.spark.rdd.RDD
import org.slf4j.LoggerFactory

/** What the scans of Spark's own file formats know, and do not tell a file system. */
object FileScans {

  /** The part of a file that one task reads. */
  final case class Split(uri: String, start: Long, length: Long) {
    def end: Long = start + length

    def isFirst: Boolean = start == 0
  }

  private val log = LoggerFactory.getLogger(getClass)
  private val inputFile = Class.forName("org.apache.spark.rdd.InputFileBlockHolder")

  def activeContext: Option[SparkContext] = invokeMethod(SparkContext, "getActive").asInstanceOf[Option[SparkContext]]

  def isThreadOfStream: Boolean = activeContext.exists(_.getLocalProperty("sql.streaming.queryId") != null)

  /** The part of the file that this task is reading. */
  def currentSplit(uri: String): Option[Split] = {
    def current(method: String) = invokeStaticMethod(inputFile, method).toString
    if (current("getInputFilePath") != uri) None
    else Some(Split(uri, current("getStartOffset").toLong, current("getLength").toLong))
  }

  /**
   * For each scan in a running stage, the splits that each of its tasks will open, in order. Asked on the driver. It
   * only serves to read ahead, so a Spark that keeps them elsewhere gives none.
   */
  def filesOfStage(stageId: Int): Seq[Vector[Vector[Split]]] = ifKnown(stageId) {
    inputsOfStage(stageId).filter(_.getClass.getSimpleName == "FileScanRDD").map { scan =>
      invokeMethod(scan, "filePartitions").asInstanceOf[Iterable[AnyRef]].toVector.map { partition =>
        invokeMethod(partition, "files").asInstanceOf[Array[AnyRef]].toVector.map { split =>
          def field(name: String) = invokeMethod(split, name).toString
          Split(field("filePath"), field("start").toLong, field("length").toLong)
        }
      }
    }
  }

  /** For each Hadoop RDD in a running stage, the very paths from which its splits were made. Asked on the driver. */
  def pathsOfSplits(stageId: Int): Seq[Seq[Path]] = ifKnown(stageId) {
    inputsOfStage(stageId).filter(_.isInstanceOf[HadoopRDD[_, _]]).map { rdd =>
      rdd.partitions.toSeq.map(partition => invokeMethod(invokeMethod(partition, "inputSplit"), "value")).flatMap {
        case split: FileSplit => Seq(split.getPath)
        case split: CombineFileSplit => split.getPaths.toSeq
        case _ => Nil
      }
    }
  }

  /** The id of the job that started a running stage. Asked on the driver. */
  def jobOfStage(stageId: Int): Option[Int] =
    ifKnown(stageId)(Seq(invokeMethod(stage(stageId), "firstJobId").asInstanceOf[Int])).headOption

  private def stage(id: Int): AnyRef = {
    val stages = invokeMethod(invokeMethod(activeContext.get, "dagScheduler"), "stageIdToStage")
    stages.asInstanceOf[collection.Map[Int, AnyRef]](id)
  }

  /** The RDDs of a running stage that depend on no other. */
  private def inputsOfStage(stageId: Int): Seq[RDD[_]] =
    inputsOf(invokeMethod(stage(stageId), "rdd").asInstanceOf[RDD[_]])

  private def inputsOf(rdd: RDD[_]): Seq[RDD[_]] =
    if (rdd.dependencies.isEmpty) Seq(rdd)
    else rdd.dependencies.filter(_.isInstanceOf[NarrowDependency[_]]).flatMap(narrow => inputsOf(narrow.rdd))

  private def ifKnown[A](stageId: Int)(find: => Seq[A]): Seq[A] =
    try find
    catch {
      case failure @ (NonFatal(_) | _: LinkageError) =>
        log.warn(s"The files of stage $stageId are not known in advance: $failure")
        Nil
    }
}
