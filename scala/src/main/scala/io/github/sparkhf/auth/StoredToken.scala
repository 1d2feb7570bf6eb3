package io.github.sparkhf.auth

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import java.nio.file.Path
import java.nio.file.Paths

import scala.util.matching.Regex

/**
 * Finds the token where `huggingface_hub` would, for programs without Python. The files are only read: refreshing a
 * browser login without saving it could log the user out.
 */
private final class StoredToken(variables: Map[String, String]) {

  def find(): Option[String] = variable("HF_PROFILE") match {
    case Some(profile) => ofProfile(profile)
    case None => variable("HF_TOKEN").orElse(variable("HUGGING_FACE_HUB_TOKEN")).orElse(read(tokenFile))
  }

  private def variable(name: String): Option[String] = variables.get(name).map(_.trim).filter(_.nonEmpty)

  private def ofProfile(profile: String): Option[String] = {
    val lines = read(tokenFile.resolveSibling("stored_tokens")).toList.flatMap(_.split('\n')).map(_.trim)
    val section = lines.dropWhile(_ != s"[oauth-$profile]").drop(1).takeWhile(!_.startsWith("["))
    section.map(_.split("\\s*[=:]\\s*", 2)).collectFirst { case Array("hf_token", token) => token }
  }

  private def tokenFile: Path = {
    val home = variable("HF_HOME").getOrElse(variable("XDG_CACHE_HOME").getOrElse("~/.cache") + "/huggingface")
    val path = variable("HF_TOKEN_PATH").getOrElse(s"$home/token")
    Paths.get("""^~(?=/|$)|\$\{?(\w+)\}?""".r.replaceAllIn(path, found => Regex.quoteReplacement(expand(found))))
  }

  private def expand(found: Regex.Match): String =
    if (found.matched == "~") variable("HOME").getOrElse(sys.props("user.home"))
    else variables.getOrElse(found.group(1), found.matched)

  private def read(file: Path): Option[String] = {
    val text = if (Files.isRegularFile(file)) new String(Files.readAllBytes(file), UTF_8).trim else ""
    if (text.isEmpty) None else Some(text)
  }
}
