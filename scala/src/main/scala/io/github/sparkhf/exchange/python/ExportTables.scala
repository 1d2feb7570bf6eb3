package io.github.sparkhf.exchange.python

import java.util.EnumSet
import java.util.{Map => JavaMap}
import java.util.{Set => JavaSet}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.connector.read.LocalScan
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.connector.write._
import org.apache.spark.sql.types.BinaryType
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import io.github.sparkhf.exchange.Export
import io.github.sparkhf.exchange.ExportSession
import io.github.sparkhf.write.job.SinkTable

/** Writing to this runs the [[Export]] that the option `id` names, as a query that the user can watch and cancel. */
final class ExportSink extends TableProvider {
  override def supportsExternalMetadata: Boolean = true

  override def inferSchema(options: CaseInsensitiveStringMap): StructType = new StructType

  override def getTable(rows: StructType, partitions: Array[Transform], options: JavaMap[String, String]): Table =
    new SinkTable(
      "to_dataset",
      rows,
      new Write { override def toBatch: BatchWrite = ExportSession(options.get("id")).asInstanceOf[Export] }
    )
}

/** One row with part of an [[ExportSession]]'s file. Reading it starts no job. */
final class ExportBytes extends TableProvider {
  private val row = new StructType().add("bytes", BinaryType)

  override def inferSchema(options: CaseInsensitiveStringMap): StructType = row

  override def getTable(rows: StructType, partitions: Array[Transform], options: JavaMap[String, String]): Table =
    new SupportsRead {
      private lazy val bytes =
        ExportSession(options.get("id"))
          .read(options.get("file"), options.get("offset").toLong, options.get("length").toInt)

      override def name: String = "exported file"

      override def schema: StructType = row

      override def capabilities: JavaSet[TableCapability] = EnumSet.of(TableCapability.BATCH_READ)

      override def newScanBuilder(ignored: CaseInsensitiveStringMap): ScanBuilder = () =>
        new LocalScan {
          override def readSchema: StructType = row

          override def rows: Array[InternalRow] = Array(InternalRow(bytes))
        }
    }
}
