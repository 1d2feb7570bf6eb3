package io.github.sparkhf.formats.parsing

import java.io.IOException
import java.io.InputStream

import scala.collection.mutable

import io.github.sparkhf.archive.Tar
import io.github.sparkhf.archive.Zip

/**
 * Chooses the members of a tar archive that hold rows: those of the format, or all if it has none, as for a zip
 * archive. They come in the order they are stored, since a compressed archive cannot be read in any other.
 */
private final class TarredTexts(isOfFormat: String => Boolean, quota: Quota) {
  private val taken = mutable.Set.empty[String]

  /** Each member's path and content, which is valid until the next is taken. */
  def members(tar: Tar, reopen: () => Tar): Iterator[(String, InputStream)] =
    walk(tar, isOfFormat) ++ (if (taken.isEmpty) walk(reopen(), _ => true) else Iterator.empty)

  private def walk(tar: Tar, isWanted: String => Boolean): Iterator[(String, InputStream)] =
    tar.entries
      .filter(member => isWanted(member.path) && !Zip.isHidden(member.path))
      .takeWhile(_ => hasQuotaLeft())
      .map { member =>
        // Unpacking would give the rows of another member for a link, and only the later of two with one name.
        if (member.isLink) throw new IOException(s"its member '${member.path}' is a link, where a file is needed")
        if (!taken.add(member.path.stripPrefix("./"))) throw new IOException(s"it has two members '${member.path}'")
        member.path -> tar.open(member)
      }

  private def hasQuotaLeft(): Boolean = {
    quota.leftRows ||= quota.spent > quota.bytes
    !quota.leftRows
  }
}
