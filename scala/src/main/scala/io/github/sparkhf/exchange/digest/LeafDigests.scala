package io.github.sparkhf.exchange.digest

import java.net.URI

import org.apache.hadoop.fs.FileStatus
import org.apache.hadoop.fs.Path
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.datasources.HadoopFsRelation
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Fingerprinted
import io.github.sparkhf.common.Hadoop
import io.github.sparkhf.exchange.digest.PlanDigest.Unprovable
import io.github.sparkhf.options.ReadOptions

/** What pins the rows of a plan's leaf, for [[PlanDigest]]. */
private object LeafDigests {
  private val BuiltInFormat = """org\.apache\.spark\.sql\.(execution\.datasources|avro)\..*"""

  def describe(spark: SparkSession, leaf: LogicalPlan): Seq[Any] = {
    val known: Option[Seq[Any]] = leaf match {
      case scan: DataSourceV2Relation =>
        scan.table match {
          case table: Fingerprinted => table.fingerprint.map(Seq(_, relevant(Collections.fromJava(scan.options))))
          case _ => None
        }
      case scan: LogicalRelation =>
        scan.relation match {
          case files: HadoopFsRelation if files.fileFormat.getClass.getName.matches(BuiltInFormat) =>
            Some(describeFiles(spark, files))
          case _ => None
        }
      case _ => None
    }
    known.getOrElse(throw new Unprovable(s"its plan holds a ${leaf.nodeName}"))
  }

  private def describeFiles(spark: SparkSession, relation: HadoopFsRelation): Seq[Any] = {
    // Other indexes, such as Delta's, decide the rows by more than their files.
    val index = relation.location
    val partitions = index.getClass.getSimpleName match {
      case "InMemoryFileIndex" => member(index, "partitionSpec")
      case "CatalogFileIndex" =>
        member(index.getClass.getMethod("filterPartitions", classOf[Seq[_]]).invoke(index, Nil), "partitionSpec")
      case other => throw new Unprovable(s"it reads through a $other")
    }
    // The index has the files as they were listed, and any of them may have been rewritten since.
    val conf = spark.sessionState.newHadoopConfWithOptions(relation.options)
    val paths = index.inputFiles.toVector.sorted.map(file => new Path(new URI(file)))
    // Such a scan goes on reading the commit that it listed, about which a new listing says nothing.
    if (paths.exists(_.toUri.getScheme == "hf")) throw new Unprovable("it reads hf:// paths as files")
    val listings = Background.driver.map(paths.map(_.getParent).distinct) { folder =>
      folder.getFileSystem(conf).listStatus(folder).toSeq
    }
    val now = listings.flatten.map(status => status.getPath -> status).toMap
    Seq(
      relation.fileFormat.getClass.getName,
      relevant(relation.options),
      (relation.dataSchema, relation.bucketSpec, partitions.toString, index.sizeInBytes),
      paths.map(path => (path.toString, version(now(path))))
    )
  }

  private def version(file: FileStatus): Seq[Any] =
    Seq(file.getLen, file.getModificationTime, Hadoop.changeTime(file.getPath))

  /** Some cluster managers give a restarted driver the same id, and it numbers its RDDs and plans anew. */
  def application(spark: SparkSession): (String, Long) =
    (spark.sparkContext.applicationId, spark.sparkContext.startTime)

  /** The options that can change the rows. */
  private def relevant(options: Map[String, String]): Seq[(String, String)] =
    options.toSeq
      .filterNot { case (name, _) => Seq("token", ReadOptions.LoadId).exists(name.equalsIgnoreCase) }
      .sortBy(_._1)

  private def member(owner: AnyRef, name: String): AnyRef = owner.getClass.getMethod(name).invoke(owner)
}
