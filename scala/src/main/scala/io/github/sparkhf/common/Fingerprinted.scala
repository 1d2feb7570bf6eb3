package io.github.sparkhf.common

/** A table that can prove which rows it holds. */
trait Fingerprinted {

  /** Equal for two tables only if their rows are. Holds no token. */
  def fingerprint: Option[Seq[String]]
}
