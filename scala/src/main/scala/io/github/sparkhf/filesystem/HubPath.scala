package io.github.sparkhf.filesystem

import java.io.FileNotFoundException
import java.net.URI

import org.apache.hadoop.fs.Path

import io.github.sparkhf.errors.FileSystemErrors
import io.github.sparkhf.store.Location

/**
 * A Hadoop path, taken apart.
 *
 * @param store
 *   the root of a bucket, or of a repo at a revision
 * @param root
 *   the same as the user spelled it, such as `/user/name@v1`
 * @param inner
 *   the path from there
 */
private[sparkhf] final case class HubPath(store: Location, authority: String, root: String, inner: String) {

  /** Built from parts, since Hadoop would take a colon in a name for the end of a scheme. */
  def at(path: String): Path = new Path(HubPath.Scheme, authority, s"$root/$path")

  override def toString: String = at(inner).toString
}

private[sparkhf] object HubPath {
  val Scheme = "hf"

  private val Authorities = Set("datasets", "buckets")

  /** Such as `hf://buckets/user`, which is a folder that cannot be listed or changed. */
  def isAboveStores(uri: URI): Boolean = Authorities(uri.getAuthority) && uri.getPath.count(_ == '/') < 2

  def apply(uri: URI): HubPath = {
    val (authority, path) = (uri.getAuthority, uri.getPath.stripSuffix("/"))
    def bad = FileSystemErrors.notAFileAddress(new Path(uri).toString)
    if (uri.getScheme != Scheme || !Authorities(authority) || path.count(_ == '/') < 2) throw bad
    // The last slash keeps any spaces at the end of a name.
    val (store, inner) = Location.parse(s"$Scheme://$authority$path/", endpoint = "") match {
      case repo: Location.Repo => (repo.copy(path = ""), repo.path)
      case bucket: Location.Bucket => (bucket.copy(path = ""), bucket.path)
      case _: Location.Folder => throw bad
    }
    HubPath(store, authority, path.dropRight(inner.length).stripSuffix("/"), inner)
  }

  def notFound(path: HubPath): FileNotFoundException = new FileNotFoundException(s"No such file or folder: $path")

  def join(folder: String, path: String): String = if (folder.isEmpty) path else s"$folder/$path"

  /** Whether the path is the folder or lies under it. */
  def isWithin(path: String, folder: String): Boolean = path == folder || path.startsWith(join(folder, ""))
}
