package io.github.sparkhf.compat

import scala.util.control.NonFatal

import org.apache.commons.lang3.reflect.MethodUtils.invokeMethod
import org.apache.commons.lang3.reflect.MethodUtils.invokeStaticMethod
import org.apache.hadoop.conf.Configuration
import org.apache.spark.NarrowDependency
import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.HadoopFsRelation
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.slf4j.LoggerFactory

/** What the scans of Spark's own file formats know, and do not tell a file system. */
object FileScans {
  private val log = LoggerFactory.getLogger(getClass)
  private val inputFile = Class.forName("org.apache.spark.rdd.InputFileBlockHolder")

  def activeContext: Option[SparkContext] = invokeMethod(SparkContext, "getActive").asInstanceOf[Option[SparkContext]]

  /** Makes the session's scans read with the value that this Hadoop setting had when their files were listed. */
  def carryToTasks(session: SparkSession, setting: String): Unit = session.experimental.synchronized {
    val rules = session.experimental.extraOptimizations
    if (!rules.contains(CarrySetting(setting))) session.experimental.extraOptimizations = rules :+ CarrySetting(setting)
  }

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
  def filesOfStage(stageId: Int): Seq[Vector[Vector[String]]] = try {
    val stages = invokeMethod(invokeMethod(activeContext.get, "dagScheduler"), "stageIdToStage")
    val stage = stages.asInstanceOf[collection.Map[Int, AnyRef]](stageId)
    scansUnder(invokeMethod(stage, "rdd").asInstanceOf[RDD[_]]).map { scan =>
      invokeMethod(scan, "filePartitions").asInstanceOf[Iterable[AnyRef]].toVector.map { partition =>
        invokeMethod(partition, "files").asInstanceOf[Array[AnyRef]].toVector.map(invokeMethod(_, "filePath").toString)
      }
    }
  } catch {
    case failure @ (NonFatal(_) | _: LinkageError) =>
      log.warn(s"The files of stage $stageId are not read ahead: $failure")
      Nil
  }

  private def scansUnder(rdd: RDD[_]): Seq[AnyRef] =
    if (rdd.getClass.getSimpleName == "FileScanRDD") Seq(rdd)
    else rdd.dependencies.filter(_.isInstanceOf[NarrowDependency[_]]).flatMap(narrow => scansUnder(narrow.rdd))
}

/** Spark lists files with one Hadoop configuration, and makes another for the tasks from the relation's options. */
private final case class CarrySetting(setting: String) extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries { case leaf: LogicalRelation =>
    leaf.relation match {
      case files: HadoopFsRelation =>
        valueAtListing(files) match {
          case Some(value) if !files.options.get(setting).contains(value) =>
            withRelation(leaf, files.copy(options = files.options + (setting -> value))(files.sparkSession))
          case _ => leaf
        }
      case _ => leaf
    }
  }

  /** Other libraries' indexes need not keep a configuration. */
  private def valueAtListing(files: HadoopFsRelation): Option[String] =
    files.location.getClass.getMethods
      .find(method => method.getName == "hadoopConf" && method.getParameterCount == 0)
      .map(_.invoke(files.location))
      .collect { case conf: Configuration => conf }
      .flatMap(conf => Option(conf.getRaw(setting)))

  /** The leaf's other arguments differ between versions. */
  private def withRelation(leaf: LogicalRelation, relation: HadoopFsRelation): LogicalPlan = {
    val arguments = leaf.productIterator.map(_.asInstanceOf[AnyRef])
    leaf.makeCopy(arguments.map(argument => if (argument eq leaf.relation) relation else argument).toArray)
  }
}
