package io.github.sparkhf.compat

import scala.util.control.NonFatal

import org.apache.commons.lang3.reflect.MethodUtils.invokeMethod
import org.apache.commons.lang3.reflect.MethodUtils.invokeStaticMethod
import org.apache.spark.NarrowDependency
import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD
import org.slf4j.LoggerFactory

/** What the scans of Spark's own file formats know, and do not tell a file system. */
object FileScans {
  private val log = LoggerFactory.getLogger(getClass)
  private val inputFile = Class.forName("org.apache.spark.rdd.InputFileBlockHolder")

  def activeContext: Option[SparkContext] = invokeMethod(SparkContext, "getActive").asInstanceOf[Option[SparkContext]]

  /** Where the part of a file that this task is reading ends. */
  def endOfSplit(uri: String): Option[Long] = {
    def current(method: String) = invokeStaticMethod(inputFile, method).toString
    if (current("getInputFilePath") == uri) Some(current("getStartOffset").toLong + current("getLength").toLong)
    else None
  }

  /**
   * For each scan in a running stage, the addresses that each of its tasks will open, in order. Asked on the driver. It
   * only serves to read ahead, so a Spark that keeps them elsewhere gives none.
   */
  def filesOfStage(stageId: Int): Seq[Vector[Vector[String]]] = ifKnown(stageId) {
    inputsOfStage(stageId).filter(_.getClass.getSimpleName == "FileScanRDD").map { scan =>
      invokeMethod(scan, "filePartitions").asInstanceOf[Iterable[AnyRef]].toVector.map { partition =>
        invokeMethod(partition, "files").asInstanceOf[Array[AnyRef]].toVector.map(invokeMethod(_, "filePath").toString)
      }
    }
  }

  /** The RDDs of a running stage that depend on no other. Asked on the driver. */
  private[compat] def inputsOfStage(stageId: Int): Seq[RDD[_]] = ifKnown(stageId) {
    val stages = invokeMethod(invokeMethod(activeContext.get, "dagScheduler"), "stageIdToStage")
    val stage = stages.asInstanceOf[collection.Map[Int, AnyRef]](stageId)
    inputsOf(invokeMethod(stage, "rdd").asInstanceOf[RDD[_]])
  }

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
