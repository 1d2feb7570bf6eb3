package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.unsupported
import io.github.sparkhf.errors.HuggingFaceException.choices

/** Mistakes in options, and uses of the source that it does not support. */
object OptionErrors {
  private val CatalogAdvice =
    "For tables, set spark.sql.catalog.hf=io.github.sparkhf.HuggingFaceCatalog and use the name hf.owner.name."

  def unknown(name: String, job: String, known: Seq[String]): UsageException =
    new UsageException(
      "HF_UNKNOWN_OPTION",
      s"Unknown option '$name' for $job. The options are: ${known.distinct.sorted.mkString(", ")}."
    )

  def refused(name: String, reason: String): UsageException =
    new UsageException("HF_UNKNOWN_OPTION", s"Option '$name' is not supported: $reason.")

  def badValue(name: String, expected: String, value: String): UsageException =
    invalidOption(s"Option '$name' must be $expected, not '${value.take(200)}'.")

  def aliasesDisagree(names: Seq[String]): UsageException =
    invalidOption(s"Options ${choices(names)} mean the same. Set only one.")

  def contradictsPath(name: String, inPath: String, option: String): UsageException =
    invalidOption(s"The option $name is '$option', but the path says '$inPath'. Give only one.")

  def nestedTooDeep(limit: Int): UsageException =
    invalidOption(s"An option's value is nested more than $limit levels deep. Flatten it.")

  def noPath(): UsageException = invalidOption("""Name the dataset, as in load("user/name").""")

  def badChunking(name: String, maxBytes: Long): UsageException =
    invalidOption(
      s"Option '$name' must be true, false or a dict of the integers min_chunk_size < max_chunk_size " +
        s"(at most $maxBytes) and norm_level (-8 to 8)."
    )

  def sessionCatalogTable(): UsageException =
    unsupported(s"Spark's own catalog cannot hold a table USING huggingface. $CatalogAdvice")

  def viewIsReadOnly(path: String): UsageException =
    unsupported(s"A view of '$path' stays at one commit and cannot be written. $CatalogAdvice")

  def loadForgotten(dataset: String): ConflictException =
    new ConflictException(
      "HF_RELOAD_NEEDED",
      s"$dataset has changed since this DataFrame was loaded, and Spark Connect dropped the list of its files, as it " +
        "does when a jar is added. Load it again."
    )
}
