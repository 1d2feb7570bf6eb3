package io.github.sparkhf.types

import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types.DataType

/** Reads the nested lists in which pixels and samples come. */
private object MediaArrays {
  def integers(dataType: DataType): Option[NumberReader] =
    DType.of(dataType).collect { case whole: DType.Whole => ScalarReader.of(whole).asInstanceOf[NumberReader] }

  def lists(array: ArrayData): Array[ArrayData] = Array.tabulate(array.numElements()) { index =>
    if (array.isNullAt(index)) throw new Misfit("an inner list is null") else array.getArray(index)
  }

  def sameLength(lists: Array[ArrayData]): Int = {
    val length = if (lists.isEmpty) 0 else lists.head.numElements()
    if (lists.exists(_.numElements() != length)) throw new Misfit("its inner lists differ in length")
    length
  }
}
