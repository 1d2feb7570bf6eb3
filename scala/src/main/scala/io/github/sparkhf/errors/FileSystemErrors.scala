package io.github.sparkhf.errors

import java.io.IOException
import java.io.InterruptedIOException
import java.util.concurrent.CancellationException

import org.apache.hadoop.security.AccessControlException

/** Errors of `hf://` as a Hadoop file system. */
object FileSystemErrors {
  def notAFileAddress(path: String): UsageException = new UsageException(
    "HF_INVALID_PATH",
    s"'$path' is not inside a dataset or a bucket. Use 'hf://datasets/user/name[@revision]/path' or " +
      "'hf://buckets/user/name/path'."
  )

  def illegalName(path: String): UsageException = new UsageException(
    "HF_INVALID_PATH",
    s"A bucket cannot hold '$path'. Choose names that have no backslash or NUL, and do not end with '..'."
  )

  def repoIsReadOnly(repo: String): UsageException = CommonCodes.unsupported(
    s"""Dataset '$repo' cannot be changed file by file. Write it with df.write.format("huggingface"), which makes """ +
      "one commit, or write the files to 'hf://buckets/user/name'."
  )

  def cannotAppend(path: String): UsageException =
    CommonCodes.unsupported(s"Cannot append to '$path', since a bucket's files are fixed. Write a new file.")

  def twoVersions(path: String): ConflictException = new ConflictException(
    "HF_FILE_CHANGED",
    s"'$path' was listed both before and after it was replaced, and this reader does not tell which listing it " +
      "follows. Name the commit: 'hf://datasets/user/name@commit/path'."
  )

  def twoCommits(path: String): ConflictException = new ConflictException(
    "HF_FILE_CHANGED",
    s"'$path' was listed at another commit than other files of this query. Load them all again (REFRESH TABLE, for a " +
      "table), or name the commit: 'hf://datasets/user/name@commit/path'."
  )

  def listingLags(folder: String): UnavailableException = new UnavailableException(
    "HF_HUB_UNAVAILABLE",
    s"The Hub's listing of '$folder' still lacks the files of the last job that wrote there. Try again later."
  )

  /** Hadoop's callers expect every failure as an `IOException`. */
  def asHadoop[A](call: => A): A =
    try call
    catch {
      case error: AccessException => throw new AccessControlException(error.getMessage).initCause(error)
      case error: HuggingFaceException => throw new IOException(error.getMessage, error)
      case error: CancellationException => throw new InterruptedIOException(error.getMessage)
      case error: InterruptedException =>
        Thread.currentThread().interrupt()
        throw new InterruptedIOException().initCause(error)
    }
}
