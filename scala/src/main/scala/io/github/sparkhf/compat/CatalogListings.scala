package io.github.sparkhf.compat

import java.lang.reflect.InvocationTargetException

import scala.util.control.NonFatal

import org.apache.commons.lang3.reflect.MethodUtils.invokeMethod
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.FileIndex
import org.apache.spark.sql.execution.datasources.HadoopFsRelation
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.execution.datasources.NoopCache

/**
 * Lists the partitions of a query's catalog tables again, all with one value of the setting. Spark remembers the files
 * of each partition from the first query that read it, so its own list may hold those of several commits.
 */
final case class CatalogListings(setting: String) extends Rule[LogicalPlan] {
  import CatalogListings._

  override def apply(plan: LogicalPlan): LogicalPlan = {
    val tables = plan.collectWithSubqueries { case PartitionedTable(_, files) => files.location }
    // Spark optimizes each subquery first, by itself.
    if (tables.forall(isOwn) && tables.map(valueOf).distinct.size <= 1) plan
    else {
      var shared = Option.empty[String]
      plan.transformUpWithSubqueries { case PartitionedTable(leaf, files) =>
        listAgain(files, Map(OwnListing -> "true") ++ shared.map(setting -> _)) match {
          case Some(index) =>
            shared = valueOf(index)
            val options = files.options ++ shared.map(setting -> _)
            ListingSettings.withRelation(leaf, files.copy(location = index, options = options)(files.sparkSession))
          case None => leaf
        }
      }
    }
  }

  private def valueOf(index: FileIndex): Option[String] = ListingSettings.valueOf(index, setting)

  /** Nothing on a Spark whose indexes are made otherwise. The file system then checks each file that a task opens. */
  private def listAgain(files: HadoopFsRelation, options: Map[String, String]): Option[FileIndex] =
    try {
      val pruned =
        if (isUnpruned(files.location)) invokeMethod(files.location, "filterPartitions", Nil).asInstanceOf[FileIndex]
        else files.location
      val (schema, partitions) = (Some(pruned.partitionSchema), Some(invokeMethod(pruned, "partitionSpec")))
      val arguments = Seq[AnyRef](files.sparkSession, pruned.rootPaths, options, schema, NoopCache, partitions, None)
      val constructor = pruned.getClass.getConstructors.find(_.getParameterCount == arguments.size)
      constructor.map(_.newInstance(arguments: _*).asInstanceOf[FileIndex])
    } catch {
      case failure: InvocationTargetException => throw failure.getCause
      case NonFatal(_) | _: LinkageError => None
    }
}

object CatalogListings {

  /** Set in the configuration of such a listing. */
  val OwnListing = "fs.hf.own.listing"

  private object PartitionedTable {
    def unapply(leaf: LogicalRelation): Option[(LogicalRelation, HadoopFsRelation)] = leaf.relation match {
      case files: HadoopFsRelation if leaf.catalogTable.exists(_.partitionColumnNames.nonEmpty) =>
        val index = files.location
        val isFromCatalog = isUnpruned(index) || isPruned(index) || isOwn(index)
        if (isFromCatalog && index.rootPaths.exists(_.toUri.getScheme == "hf")) Some((leaf, files)) else None
      case _ => None
    }
  }

  private def isUnpruned(index: FileIndex): Boolean = index.getClass.getSimpleName == "CatalogFileIndex"

  /** Only an index that was made of a catalog's answer knows how long that took. */
  private def isPruned(index: FileIndex): Boolean = index.metadataOpsTimeNs.nonEmpty

  private def isOwn(index: FileIndex): Boolean = ListingSettings.valueOf(index, OwnListing).nonEmpty
}
