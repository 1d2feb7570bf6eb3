package io.github.sparkhf.compat

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.connector.catalog.SupportsRead
import org.apache.spark.sql.connector.catalog.SupportsRowLevelOperations
import org.apache.spark.sql.connector.catalog.TruncatableTable
import org.apache.spark.sql.connector.expressions.Expressions
import org.apache.spark.sql.connector.expressions.NamedReference
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.connector.write._
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/** A table that runs DELETE, UPDATE and MERGE itself, once Spark has resolved them. */
trait EditableTable extends SupportsRead with SupportsRowLevelOperations with TruncatableTable {

  /** The metadata column that tells rows apart. */
  def rowIdColumn: String

  def edit(statement: RowStatement): Unit

  /** DELETE without a condition, for which Spark makes no query. */
  def deleteAllRows(): Unit

  override def newRowLevelOperationBuilder(info: RowLevelOperationInfo): RowLevelOperationBuilder =
    () => if (SPARK_VERSION.startsWith("3.3.")) new RowOperation(this, info) else DeltaOperation(this, info)
}

/**
 * Makes Spark's analyzer turn a statement into a query. Its write is never run, since [[EditRule]] takes the
 * statement's place.
 */
private class RowOperation(table: EditableTable, info: RowLevelOperationInfo) extends RowLevelOperation {
  override def command(): RowLevelOperation.Command = info.command()

  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = table.newScanBuilder(options)

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = new WriteBuilder {
    override def build(): Write = new Write {}
  }
}

/** Asks for a query of only the rows that change. Spark 3.3 lacks these interfaces, and never loads this class. */
private final class DeltaOperation(table: EditableTable, info: RowLevelOperationInfo)
    extends RowOperation(table, info)
    with SupportsDelta {

  override def rowId(): Array[NamedReference] = Array(Expressions.column(table.rowIdColumn))

  override def newWriteBuilder(info: LogicalWriteInfo): DeltaWriteBuilder = new DeltaWriteBuilder {
    override def build(): DeltaWrite = new DeltaWrite {}
  }
}

private object DeltaOperation {

  /** A caller that named the class itself would make the JVM load it, to verify the caller. */
  def apply(table: EditableTable, info: RowLevelOperationInfo): RowLevelOperation = new DeltaOperation(table, info)
}
