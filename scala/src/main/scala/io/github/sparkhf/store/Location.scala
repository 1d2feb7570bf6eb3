package io.github.sparkhf.store

import scala.util.Try

import io.github.sparkhf.errors.PathErrors
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.hub.http.Urls

/** What the path given to `load` or `save` names. */
sealed trait Location

object Location {

  /**
   * @param path
   *   a folder, file or glob inside the repo, or empty
   * @param config
   *   named, like `split`, by the address of a viewer page
   */
  final case class Repo(
      id: String,
      revision: Option[String] = None,
      path: String = "",
      config: Option[String] = None,
      split: Option[String] = None
  ) extends Location

  /** `path` is a folder, file or glob inside the bucket, or empty. */
  final case class Bucket(id: String, path: String) extends Location

  /** A folder, file or glob on a local or Hadoop file system. */
  final case class Folder(path: String) extends Location

  private val Name = """(?!.*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?"""
  private val Id = s"$Name(?:/$Name)?".r.pattern
  private val WithRevision = """(?s)([^@/]+(?:/[^@/]+)?)@(refs/pr/\d+|refs/convert/[^/]+|[^/]+)(?:/(.*))?""".r
  private val WebFile = """(?s)(?:tree|blob|resolve|raw)/(refs/pr/\d+|refs/convert/[^/]+|[^/]+)(?:/(.*))?""".r
  private val OnFileSystem = """(?s)(?:/|\.{1,2}(?:/|$)|[A-Za-z][A-Za-z0-9+.-]*:).*""".r

  def parse(path: String, endpoint: String): Location = {
    val text = path.trim
    def bad(cause: String): Nothing = throw PathErrors.notAnAddress(Urls.withoutSecrets(text), cause)
    val location = text match {
      case _ if text.matches("(?is)https?://.*") => fromWeb(text, endpoint, bad)
      case _ if text.matches("(?s)hf://(datasets|buckets)/.*") => onHub(text.stripPrefix("hf://"))
      case _ if text.startsWith("hf:") => bad("only datasets and buckets can follow hf://")
      case OnFileSystem() => Folder(text)
      case _ => onHub(text)
    }
    def check(id: String, inner: String): Unit = {
      if (!Id.matcher(id).matches) bad("a name is made of letters, digits and single '_', '.' or '-'")
      if (inner.split('/').exists(Set(".", ".."))) bad("a path inside it cannot hold '.' or '..'")
    }
    location match {
      case repo: Repo => check(repo.id, repo.path)
      case Bucket(id, inner) => if (id.contains('/')) check(id, inner) else bad("a bucket's name includes its owner")
      case _: Folder =>
    }
    location
  }

  private def onHub(text: String): Location = text.split("/", 2) match {
    case Array("buckets", rest) => Bucket.tupled(idAndPath(rest))
    case Array("datasets", rest) => repo(rest)
    case _ => repo(text)
  }

  private def repo(text: String): Repo = text match {
    case WithRevision(id, name, path) => Repo(id, Some(revision(name)), tidy(path))
    case _ =>
      val (id, path) = idAndPath(text)
      Repo(id, None, path)
  }

  private def fromWeb(url: String, endpoint: String, bad: String => Nothing): Location = {
    val bare = url.takeWhile(char => char != '?' && char != '#')
    val page =
      if (bare.startsWith(endpoint + "/")) bare.stripPrefix(endpoint + "/")
      else if (Try(Urls.origin(bare)).toOption.exists(HubAccess.PublicOrigins)) bare.split("/", 4).drop(3).mkString
      else bad(s"its host is not the Hub at $endpoint, which the option 'endpoint' sets")
    val (kind, rest) = page.span(_ != '/')
    val (id, tab) = idAndPath(rest.drop(1))
    (kind, tab) match {
      case ("datasets", WebFile(name, path)) => Repo(id, Some(revision(name)), Urls.decode(tidy(path)))
      case ("datasets", _) =>
        val viewer = if (tab.startsWith("viewer/")) tab.split('/').toSeq.drop(1).map(Urls.decode) else Nil
        Repo(id, config = viewer.headOption, split = viewer.lift(1))
      case ("buckets", _) => Bucket(id, Urls.decode(tab.replaceFirst("^(tree|resolve)(/|$)", "")))
      case _ => bad("it is not the page of a dataset or bucket")
    }
  }

  /** A revision as the API spells it. */
  def revisionName(name: String): String = if (name == "~parquet") "refs/convert/parquet" else name

  private def revision(encoded: String): String = revisionName(Urls.decode(encoded))

  private def idAndPath(text: String): (String, String) = {
    val segments = text.split("/", 3)
    (segments.take(2).filter(_.nonEmpty).mkString("/"), tidy(segments.drop(2).mkString))
  }

  private def tidy(path: String): String = if (path == null) "" else path.split('/').filter(_.nonEmpty).mkString("/")
}
