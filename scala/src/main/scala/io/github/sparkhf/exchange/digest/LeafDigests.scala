package io.github.sparkhf.exchange.digest

import java.net.URI
import java.nio.charset.StandardCharsets.ISO_8859_1

import org.apache.hadoop.fs.FileStatus
import org.apache.hadoop.fs.Path
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.LogicalRDD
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
        val fingerprint = Some(scan.table).collect { case table: Fingerprinted => table.fingerprint }.flatten
        fingerprint.map(Seq(_, decidingRows(Collections.fromJava(scan.options))))
      case scan: LogicalRelation =>
        Some(scan.relation).collect {
          case files: HadoopFsRelation if files.fileFormat.getClass.getName.matches(BuiltInFormat) =>
            describe(spark, files)
        }
      case rows: LogicalRDD if isPythonList(rows.rdd) => Some(Seq(application(spark), rows.rdd.id))
      case _ => None
    }
    known.getOrElse(throw new Unprovable(s"its plan holds a ${leaf.nodeName}"))
  }

  private def describe(spark: SparkSession, relation: HadoopFsRelation): Seq[Any] = {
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
    val listings = Background.driver.map(paths.map(_.getParent).distinct) { folder =>
      folder.getFileSystem(conf).listStatus(folder).toSeq
    }
    val now = listings.flatten.map(status => status.getPath -> status).toMap
    Seq(
      relation.fileFormat.getClass.getName,
      decidingRows(relation.options),
      (relation.dataSchema, relation.bucketSpec, partitions.toString, index.sizeInBytes),
      paths.map(path => (path.toString, version(now(path))))
    )
  }

  private def version(file: FileStatus): Seq[Any] =
    Seq(file.getLen, file.getModificationTime, Hadoop.changeTime(file.getPath))

  /**
   * Whether PySpark's `createDataFrame` made this of a list. Its lineage is then Spark's own conversions over the
   * pickled rows, with one Python step that only pickles them again. A function of the user's would be piped into it.
   */
  private def isPythonList(rows: RDD[_]): Boolean = {
    def parent = rows.dependencies.head.rdd
    rows.getClass.getSimpleName match {
      case "MapPartitionsRDD" => isPythonList(parent)
      case "PythonRDD" if parent.getClass.getSimpleName == "ParallelCollectionRDD" =>
        val function = rows.getClass.getDeclaredField("func")
        function.setAccessible(true)
        val pickle = member(function.get(rows), "command").asInstanceOf[collection.Seq[Byte]]
        val text = new String(pickle.toArray, ISO_8859_1)
        text.contains("RDD._reserialize.<locals>") && !text.contains("pipeline_func")
      case _ => false
    }
  }

  /** Some cluster managers give a restarted driver the same id, and it numbers its RDDs and plans anew. */
  def application(spark: SparkSession): (String, Long) =
    (spark.sparkContext.applicationId, spark.sparkContext.startTime)

  private def decidingRows(options: Map[String, String]): Seq[(String, String)] =
    options.toSeq
      .filterNot { case (name, _) => Seq("token", ReadOptions.LoadId).exists(name.equalsIgnoreCase) }
      .sortBy(_._1)

  private def member(owner: AnyRef, name: String): AnyRef = owner.getClass.getMethod(name).invoke(owner)
}
