package io.github.sparkhf.errors

/** A bucket would not take these files by their hashes. Their bytes can still be uploaded. */
final class CopyRefused private[errors] (val xetHashes: Set[String], message: String)
    extends AccessException("HF_UNSUPPORTED", message)

/** Errors in copying files by their hashes. */
object CopyErrors {
  def refused(bucket: String, xetHashes: Set[String], reason: String): CopyRefused = new CopyRefused(
    xetHashes,
    s"The Hub would not copy ${xetHashes.size} of the files into bucket '$bucket' by their hashes ($reason). Download " +
      "them and upload them again."
  )
}
