package io.github.sparkhf.compat

import org.apache.commons.lang3.reflect.MethodUtils.invokeMethod
import org.apache.hadoop.conf.Configuration
import org.apache.spark.TaskContext
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.datasources.HadoopFsRelation
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.execution.datasources.v2.FileTable

/** A stage, and the id of the SQL query that it is part of. */
final case class RunningStage(id: Int, query: Option[Long])

object RunningStage {
  def of(task: TaskContext): RunningStage =
    RunningStage(task.stageId(), Option(task.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)).map(_.toLong))
}

/** Spark lists files with one Hadoop configuration, and gives its tasks another. This finds the settings of the first. */
object ListingSettings {

  /** Makes the session's scans of Spark's own formats read with the value that the setting had at their listing. */
  def carryToTasks(session: SparkSession, setting: String): Unit = session.experimental.synchronized {
    val rules = session.experimental.extraOptimizations
    if (!rules.contains(CarrySetting(setting)))
      session.experimental.extraOptimizations = rules :+ CatalogListings(setting) :+ CarrySetting(setting)
  }

  /** The setting's value for each input of the stage's query. Asked on the driver. */
  def valuesOfQuery(stage: RunningStage, setting: String): Seq[String] = {
    val query = stage.query.flatMap(id => Option(SQLExecution.getQueryExecution(id)))
    query.toSeq.flatMap(execution => fileIndexes(execution.analyzed)).flatMap(valueOf(_, setting)).distinct
  }

  private def fileIndexes(plan: LogicalPlan): Seq[AnyRef] = {
    val sources = plan.collectWithSubqueries[AnyRef] {
      case leaf: LogicalRelation => leaf.relation
      case leaf: DataSourceV2Relation => leaf.table
    }
    sources.collect {
      case files: HadoopFsRelation => files.location
      case table: FileTable => invokeMethod(table, "fileIndex")
    }
  }

  /** Other libraries' indexes need not keep a configuration. */
  private[compat] def valueOf(index: AnyRef, setting: String): Option[String] =
    index.getClass.getMethods
      .find(method => method.getName == "hadoopConf" && method.getParameterCount == 0)
      .map(_.invoke(index))
      .collect { case conf: Configuration => conf }
      .flatMap(conf => Option(conf.getRaw(setting)))

  /** The leaf's other arguments differ between versions. */
  private[compat] def withRelation(leaf: LogicalRelation, relation: HadoopFsRelation): LogicalPlan = {
    val arguments = leaf.productIterator.map(_.asInstanceOf[AnyRef])
    leaf.makeCopy(arguments.map(argument => if (argument eq leaf.relation) relation else argument).toArray)
  }

  /** The configuration of a scan's tasks is made from its relation's options. */
  private final case class CarrySetting(setting: String) extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries { case leaf: LogicalRelation =>
      leaf.relation match {
        case files: HadoopFsRelation =>
          valueOf(files.location, setting) match {
            case Some(value) if !files.options.get(setting).contains(value) =>
              withRelation(leaf, files.copy(options = files.options + (setting -> value))(files.sparkSession))
            case _ => leaf
          }
        case _ => leaf
      }
    }
  }
}
