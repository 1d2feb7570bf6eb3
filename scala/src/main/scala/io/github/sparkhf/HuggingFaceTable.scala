package io.github.sparkhf

import java.util.EnumSet
import java.util.{Set => JavaSet}

import org.apache.spark.sql.connector.catalog.SupportsWrite
import org.apache.spark.sql.connector.catalog.TableCapability
import org.apache.spark.sql.connector.catalog.TableCapability._
import org.apache.spark.sql.connector.write.LogicalWriteInfo
import org.apache.spark.sql.connector.write.WriteBuilder

import io.github.sparkhf.catalog.DatasetTable
import io.github.sparkhf.errors.OptionErrors
import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.read.scan.DatasetUnion

/**
 * The table of `load` and of a temporary view. It is loaded only when read, since Spark also asks for the table of a
 * `save`.
 *
 * @param isForReading
 *   true if it is certain that Spark did not ask for the table of a `save`
 */
private[sparkhf] final class HuggingFaceTable(
    path: String,
    private val isForReading: Boolean,
    load: () => DatasetUnion
) extends DatasetTable
    with SupportsWrite {

  override lazy val dataset: DatasetUnion = load()

  override def name(): String = Urls.withoutQueries(path)

  // Without BATCH_WRITE, Spark hands a `save` to the provider, which alone is told the save mode. With it, an INSERT
  // gets as far as a refusal that names the way out.
  override def capabilities(): JavaSet[TableCapability] =
    if (isForReading) EnumSet.of(BATCH_READ, MICRO_BATCH_READ, BATCH_WRITE, TRUNCATE)
    else EnumSet.of(BATCH_READ, MICRO_BATCH_READ)

  // Spark Connect asks for a DataFrame's table with each query, and finds the DataFrame's cache only if they are equal.
  override def equals(other: Any): Boolean = other match {
    case table: HuggingFaceTable => (table eq this) || isForReading && table.isForReading && (table.dataset eq dataset)
    case _ => false
  }

  override def hashCode(): Int = name().hashCode

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = throw OptionErrors.viewIsReadOnly(name())
}
