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
import io.github.sparkhf.read.scan.LoadedDataset

/**
 * The table of `load` and of a temporary view. It is loaded only when read, since Spark also asks for the table of a
 * `save`.
 *
 * @param isForReading
 *   whether it is known not to be that
 */
private[sparkhf] final class HuggingFaceTable(path: String, isForReading: Boolean, load: () => LoadedDataset)
    extends DatasetTable
    with SupportsWrite {

  override lazy val dataset: LoadedDataset = load()

  override def name(): String = Urls.withoutQueries(path)

  // Without BATCH_WRITE, Spark hands a `save` to the provider, which alone is told the save mode. With it, an INSERT
  // gets as far as a refusal that names the way out.
  override def capabilities(): JavaSet[TableCapability] =
    if (isForReading) EnumSet.of(BATCH_READ, MICRO_BATCH_READ, BATCH_WRITE, TRUNCATE)
    else EnumSet.of(BATCH_READ, MICRO_BATCH_READ)

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = throw OptionErrors.viewIsReadOnly(name())
}
