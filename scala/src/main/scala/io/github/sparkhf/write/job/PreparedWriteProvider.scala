package io.github.sparkhf.write.job

import java.util.UUID
import java.util.concurrent.ConcurrentHashMap
import java.util.{Map => JavaMap}

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.SaveMode
import org.apache.spark.sql.connector.catalog.Table
import org.apache.spark.sql.connector.catalog.TableProvider
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.connector.write.Write
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.errors.HuggingFaceException

/** Runs a write that is already prepared. Public only so that Spark can make one. */
final class PreparedWriteProvider extends TableProvider {
  override def supportsExternalMetadata: Boolean = true

  override def inferSchema(options: CaseInsensitiveStringMap): StructType = PreparedWrite.tableOf(options).schema

  override def getTable(rows: StructType, partitions: Array[Transform], options: JavaMap[String, String]): Table =
    PreparedWrite.tableOf(options)
}

private[sparkhf] object PreparedWrite {
  private val Handle = "job"
  private val running = new ConcurrentHashMap[String, SinkTable]()

  /** Hands the rows to the write, as a statement of its own. Spark is given a handle and none of the user's options. */
  def run(target: String, write: Write, rows: DataFrame): Unit = {
    val handle = UUID.randomUUID().toString
    running.put(handle, new SinkTable(target, rows.schema, write))
    val writer = rows.write.format(classOf[PreparedWriteProvider].getName).option(Handle, handle).mode(SaveMode.Append)
    try HuggingFaceException.unwrapping(writer.save())
    finally running.remove(handle)
  }

  private[write] def tableOf(options: JavaMap[String, String]): SinkTable = running.get(options.get(Handle))
}
