package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption

/** Errors in a dataset's card, and in the metadata that a write puts there. */
object CardErrors {
  private val WayOut = "Correct it, or name the files to read with the option data_files."

  def badYaml(file: String, problem: String): DataException =
    new DataException(
      "HF_BAD_CARD",
      s"Cannot read the YAML in $file: ${problem.trim.replaceAll("\\s+", " ").take(600)}. $WayOut"
    )

  def badJson(file: String): DataException = new DataException("HF_BAD_CARD", s"$file is not valid JSON. $WayOut")

  def unnamedConfig(): DataException = new DataException(
    "HF_BAD_CARD",
    s"In the dataset's card, 'configs' must be a list in which every entry has a 'config_name'. $WayOut"
  )

  def tooLarge(file: String, dataset: String, maxBytes: Long): DataException =
    new DataException("HF_LIMIT_EXCEEDED", s"$file of $dataset is larger than ${maxBytes >> 20} MB. Shorten it.")

  def metadataIsNoMap(): UsageException = invalidOption(
    """Option 'card' must map keys of the card to values, as in {"license": "mit", "language": ["en"]}."""
  )

  def metadataKeyIsOurs(key: String): UsageException = invalidOption(
    s"Option 'card' cannot set '$key', which the write keeps up to date. Use the options config, split and features."
  )
}
