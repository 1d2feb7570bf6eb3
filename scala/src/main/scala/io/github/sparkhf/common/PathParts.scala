package io.github.sparkhf.common

/** Takes apart the paths within a repo, a bucket or an archive, which have `/` between their parts on every system. */
object PathParts {

  /** `c.txt` for `a/b/c.txt`. */
  def baseName(path: String): String = path.substring(path.lastIndexOf('/') + 1)

  /** `a/b` for `a/b/c.txt`, and the empty path for what lies in the root. */
  def folderOf(path: String): String = path.take(math.max(path.lastIndexOf('/'), 0))

  /** The folders that hold the path, from the nearest to the root: `a/b`, `a` and the empty path for `a/b/c.txt`. */
  def ancestors(path: String): List[String] = if (path.isEmpty) Nil else folderOf(path) :: ancestors(folderOf(path))
}
