package io.github.sparkhf.archive

import java.util.Locale

import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/** Lists zip archives. */
object Zip {
  def isZip(name: String): Boolean = name.toLowerCase(Locale.ROOT).endsWith(".zip")

  /** Whether `datasets` leaves this member of an archive out, as it does `.DS_Store` and `__MACOSX/`. */
  def isHidden(path: String): Boolean =
    path.split('/').exists(segment => segment != "." && segment.startsWith(".") || segment.startsWith("__"))

  /** In the order of `datasets`: a folder's files, then its folders. Hidden members are left out. */
  def members(source: FileSource, file: DataFile, traffic: Traffic): Vector[ZipMember] = {
    val all = ZipDirectory.read(source, file, traffic)
    Compression.checkExpansion(file.size, all.map(_.size.toDouble).sum.toLong)
    all
      .filterNot(member => member.path.endsWith("/") || isHidden(member.path))
      .map(member => walkKey(member.path) -> member)
      .sortBy(_._1)(Glob.codePointOrder)
      .map(_._2)
  }

  /** Sorts the files of a folder before its subfolders. */
  private def walkKey(path: String): String = {
    val segments = path.split('/')
    segments.init.map(folder => s"1$folder${Char.MinValue}").mkString + "0" + segments.last
  }
}
