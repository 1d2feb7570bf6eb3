package io.github.sparkhf.write.edit

/** Equal for files that one file can replace: those of one partition, which the same splits hold. */
final case class JoinKey(partition: Option[String], splits: Seq[String])
