package io.github.sparkhf.filesystem

import io.github.sparkhf.formats.parquet.Footer
import io.github.sparkhf.hub.http.Traffic

/** The last bytes of a large file, where the reader of a columnar format starts. */
private[filesystem] object FileEnd {
  val UsualBytes: Int = 128 << 10
  val MostBytes: Int = 1 << 20

  /** They hold the whole footer of a Parquet file, if it fits the limit. The file must be larger than that. */
  def read(readable: ReadableFile, traffic: Traffic): Array[Byte] = {
    val ReadableFile(source, file) = readable
    val last = source.read(file, file.size - UsualBytes, UsualBytes, traffic)
    val footerFits = file.path.endsWith(".parquet") && Footer.lengthIn(last) + 8L <= MostBytes
    if (footerFits) Footer.withRestOfFooter(source, file, last, traffic) else last
  }
}
