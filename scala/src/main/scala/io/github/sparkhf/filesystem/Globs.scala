package io.github.sparkhf.filesystem

import org.apache.hadoop.fs.GlobExpander
import org.apache.hadoop.fs.GlobFilter
import org.apache.hadoop.fs.Path

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.PathParts.baseName

/** Hadoop's globs, matched against one listing. Its own matcher asks for each folder, and fails on a colon in a name. */
private[sparkhf] object Globs {

  /** Nothing if the pattern is a plain path that does not exist, which Hadoop tells from a glob without matches. */
  def find(caller: Caller, pattern: Path): Option[Seq[(HubPath, Entry)]] = {
    val uri = pattern.toUri
    val alternatives = Collections.fromJava(GlobExpander.expand(uri.getPath).iterator).map { text =>
      val (plain, wild) = text.split('/').toSeq.span(name => !new GlobFilter(name).hasPattern)
      val base = plain.map(_.replaceAll("""\\(.)""", "$1")).mkString("/")
      (HubPath(new Path(uri.getScheme, uri.getAuthority, base + "/").toUri), wild)
    }
    val found = alternatives.flatMap { case (base, wild) => matches(caller, base, wild).map(base -> _) }
    val isPlain = alternatives.size == 1 && alternatives.head._2.isEmpty
    if (isPlain && found.isEmpty) None else Some(found)
  }

  private def matches(caller: Caller, base: HubPath, names: Seq[String]): Seq[Entry] =
    if (names.isEmpty) caller.status(base).toSeq
    else {
      val tree = FileTree(caller.within(base))
      names.foldLeft(Seq(Entry.folder(base.inner))) { (parents, name) =>
        val filter = new GlobFilter(name)
        parents
          .filter(_.file.isEmpty)
          .flatMap(parent => tree.children(parent.path))
          .filter(child => filter.accept(base.at(baseName(child.path))))
      }
    }
}
