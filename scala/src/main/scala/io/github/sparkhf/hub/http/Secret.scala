package io.github.sparkhf.hub.http

/** A token or signed URL. It travels with tasks, and prints as nothing wherever its holder is printed. */
final case class Secret(value: String) {
  override def toString: String = "<hidden>"
}
