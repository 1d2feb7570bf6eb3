package io.github.sparkhf.read.scan

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types.StructField
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.compat.Rows
import io.github.sparkhf.formats.api.FilePart

/** Puts the wanted fields of `_metadata` in front of rows. Travels to executors. */
private final class ProvenanceColumn(val column: StructField, origin: Origin) extends Serializable {
  private val fields = column.dataType.asInstanceOf[StructType]
  private val indexAt = fields.fieldNames.indexOf(Provenance.RowIndex)

  def hasRowIndex: Boolean = indexAt >= 0

  /** Takes a row of the part and its index. A result is valid until the next call. */
  def joinedIn(part: FilePart): (InternalRow, Long) => InternalRow = {
    val constants = Provenance.constants(part.file.path, origin.config, part.split, origin.commit)
    val values = fields.fieldNames.map(name => constants.getOrElse(name, null): Any)
    val metadata = new GenericInternalRow(Array[Any](new GenericInternalRow(values)))
    (row, index) => {
      if (hasRowIndex) values(indexAt) = index
      Rows.joined(metadata, row)
    }
  }
}
