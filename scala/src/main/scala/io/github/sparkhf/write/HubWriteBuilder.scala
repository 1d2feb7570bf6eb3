package io.github.sparkhf.write

import org.apache.spark.sql.connector.write._

import io.github.sparkhf.options.WriteOptions
import io.github.sparkhf.write.plan.WriteMode
import io.github.sparkhf.write.plan.WriteRequest

/** Builds writes to the split that the options name. Building changes nothing on the Hub. */
final class HubWriteBuilder(options: Map[String, String], info: LogicalWriteInfo, mode: WriteMode = WriteMode.Append)
    extends SupportsTruncate
    with SupportsDynamicOverwrite {

  override def truncate(): WriteBuilder = new HubWriteBuilder(options, info, WriteMode.Overwrite)

  override def overwriteDynamicPartitions(): WriteBuilder =
    new HubWriteBuilder(options, info, WriteMode.OverwritePartitions)

  override def build(): Write = {
    val request = WriteRequest(WriteOptions(options), info.schema, mode)
    new HubWrite(new WriteJob(request))
  }
}
