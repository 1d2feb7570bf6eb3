package io.github.sparkhf.write.job

import java.util.EnumSet
import java.util.{Set => JavaSet}

import org.apache.spark.sql.connector.catalog.SupportsWrite
import org.apache.spark.sql.connector.catalog.TableCapability
import org.apache.spark.sql.connector.write.LogicalWriteInfo
import org.apache.spark.sql.connector.write.Write
import org.apache.spark.sql.connector.write.WriteBuilder
import org.apache.spark.sql.types.StructType

/** A table that exists only to hand a query's rows, as they are, to a write that is already prepared. */
private[sparkhf] final class SinkTable(override val name: String, override val schema: StructType, write: Write)
    extends SupportsWrite {
  override def toString: String = name

  override def capabilities: JavaSet[TableCapability] =
    EnumSet.of(TableCapability.BATCH_WRITE, TableCapability.ACCEPT_ANY_SCHEMA)

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = new WriteBuilder {
    override def build(): Write = write
  }
}
