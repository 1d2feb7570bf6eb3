package io.github.sparkhf.filesystem

import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.common.PathParts.folderOf

/** What the names in a stream's checkpoint tell without a request. */
private[filesystem] object CheckpointPaths {
  private val Log = """(?s)(?:.*/)?(?:offsets|commits|_spark_metadata|sources/\d+)""".r.pattern
  private val OfState = """\d+(?:_[\w-]+)?\.(?:delta|snapshot|changelog|zip)(?:\.crc)?""".r.pattern
  private val OfMetadata = """(?s).*/_metadata/(?:metadata|schema)""".r.pattern

  /** A folder with a numbered file for each batch. */
  def isLog(folder: String): Boolean = Log.matcher(folder).matches

  /** Whether it cannot be a folder. */
  def isFile(path: String): Boolean =
    isLog(folderOf(path)) && baseName(path).matches("""\d+(?:\.compact)?""") ||
      OfState.matcher(baseName(path)).matches || OfMetadata.matcher(path).matches
}
