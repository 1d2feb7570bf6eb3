package io.github.sparkhf.errors

/** The codes that the factories of many topics share. */
private object CommonCodes {
  def invalidOption(message: String): UsageException = new UsageException("HF_INVALID_OPTION", message)

  def unsupported(message: String): UsageException = new UsageException("HF_UNSUPPORTED", message)

  def layoutConflict(message: String): UsageException = new UsageException("HF_LAYOUT_CONFLICT", message)

  /** @param subject something that a later release has stored, as the start of a sentence */
  def laterVersion(subject: String, found: String, known: Int): UsageException =
    unsupported(s"$subject has version $found, and this connector knows version $known. Upgrade spark-huggingface.")
}
