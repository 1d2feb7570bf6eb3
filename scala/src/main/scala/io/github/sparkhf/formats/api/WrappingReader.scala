package io.github.sparkhf.formats.api

import io.github.sparkhf.dataset.ResolvedSplit
import io.github.sparkhf.store.DataFile

/** A reader that changes the columns of another, and leaves its files, parts and rows as they are. */
abstract class WrappingReader(wrapped: FormatReader) extends FormatReader {
  override def files(split: ResolvedSplit): Seq[DataFile] = wrapped.files(split)

  override def weight(file: DataFile): Long = wrapped.weight(file)

  override def isSplittable(file: DataFile): Boolean = wrapped.isSplittable(file)

  override def isColumnar: Boolean = wrapped.isColumnar

  override def prunesStructs: Boolean = wrapped.prunesStructs

  override def indexesRows: Boolean = wrapped.indexesRows

  override def rowCount(files: Seq[DataFile]): Option[RowCount] = wrapped.rowCount(files)
}
