package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.unsupported
import io.github.sparkhf.errors.HuggingFaceException.choices

/** The dataset lacks the config, the split or its files. To a catalog or a stream that need not be a failure. */
final class NoSuchData private[errors] (code: String, message: String) extends UsageException(code, message)

/** The dataset has several configs, and none was chosen. */
final class NoDefaultConfig private[errors] (code: String, message: String) extends UsageException(code, message)

/** Failures to find the config, the split, the files and the rows that a read asks for. */
object DatasetErrors {
  def folderNotFound(folder: String): UsageException =
    new UsageException("HF_DATASET_NOT_FOUND", s"There is no folder $folder. Check the path.")

  def notATableName(name: String): NoSuchData =
    new NoSuchData("HF_DATASET_NOT_FOUND", s"'$name' is not a table's name. Use owner.name or owner.name.config.split.")

  def fileSystemFailed(path: String, cause: Throwable): UnavailableException = new UnavailableException(
    "HF_FILE_SYSTEM_FAILED",
    s"The file system failed on '$path': ${DecodeErrors.summary(cause)}. Check that it is reachable and that you may " +
      "read it, then try again.",
    cause
  )

  def configNotFound(dataset: String, config: String, configs: Seq[String]): NoSuchData = new NoSuchData(
    "HF_CONFIG_NOT_FOUND",
    s"$dataset has no config '$config'. Set the option config to one of: ${choices(configs)}."
  )

  def noDefaultConfig(dataset: String, configs: Seq[String]): NoDefaultConfig = new NoDefaultConfig(
    "HF_CONFIG_NOT_FOUND",
    s"$dataset has several configs and no single default. Set the option config to one of: ${choices(configs)}."
  )

  def splitNotFound(place: String, split: String, splits: Seq[String]): NoSuchData = new NoSuchData(
    "HF_SPLIT_NOT_FOUND",
    s"$place has no split '$split'. Set the option split to one of: ${choices(splits)}."
  )

  def noDataFiles(place: String, dataDir: Option[String]): NoSuchData = new NoSuchData(
    "HF_NO_DATA_FILES",
    s"$place has no data files${dataDir.map(dir => s" in '$dir'").getOrElse("")}. Check the path and the options data_dir and " +
      "revision. Data files end in .parquet, .jsonl, .csv, .txt, .arrow, .tar, .zip or a media extension."
  )

  def namedFileNotFound(place: String, path: String): NoSuchData = new NoSuchData(
    "HF_NO_DATA_FILES",
    s"$place has no file '$path', which data_files names. For the files in a folder, write '$path/*'."
  )

  /** @param found the files that the patterns match, none of which is of a known format */
  def emptySplit(place: String, split: String, found: Seq[String], patterns: Seq[String]): NoSuchData = {
    val what = if (found.isEmpty) "no data file" else s"no file of a known format, only ${choices(found)}"
    new NoSuchData(
      "HF_NO_DATA_FILES",
      s"Split '$split' of $place has $what. Its patterns are ${choices(patterns)}; check them, or set the option " +
        "data_files."
    )
  }

  def mixedFormats(place: String, split: String, format: String, stray: String): UsageException = new UsageException(
    "HF_MIXED_FORMATS",
    s"Split '$split' of $place is $format, but its patterns also match '$stray'. Set the option data_files to a " +
      "pattern that matches one format."
  )

  def splitsOfTwoFormats(split: String, format: String, other: String, otherFormat: String): UsageException =
    new UsageException("HF_MIXED_FORMATS", s"Split '$split' is $format, but '$other' is $otherFormat. Read each alone.")

  def typesDiffer(column: String, first: String, firstType: String, other: String, otherType: String): UsageException =
    schemasDiffer(
      s"Column '$column' is $firstType in $first, but $otherType in $other. Give a schema with a type that fits both, " +
        "leave the column out with the option columns, or read them apart."
    )

  def labelsDiffer(column: String, first: String, other: String): UsageException = schemasDiffer(
    s"The numbers of column '$column' stand for other labels in $first than in $other. Set the option labels to " +
      "'names' for the names, or to 'ids' for the numbers as they are stored."
  )

  def columnsDifferInCase(name: String, first: String, otherName: String, other: String): UsageException =
    schemasDiffer(s"Column '$name' of $first is spelt '$otherName' in $other. Give a schema, or read them apart.")

  def cannotWiden(member: String, column: String, dataType: String): UsageException =
    schemasDiffer(s"Column '$column' of $member cannot be read as $dataType, which the others need. Read them apart.")

  def filesOfManyConfigs(): UsageException =
    invalidOption("Every config would read the same files. Name one config, or leave data_files and data_dir out.")

  def splitsOfManyPaths(): UsageException = invalidOption("list_splits lists one dataset. Give one path.")

  def fileOutsideFolders(path: String, key: String): UsageException = invalidOption(
    s"hive_partitioning: '$path' lies in no folder '$key=...', as other files do. Choose files of one layout with " +
      "the option data_files."
  )

  def folderKeyRepeated(path: String, key: String): UsageException = invalidOption(
    s"hive_partitioning: the folders of '$path' give '$key' two values. Leave the option out, and take the value " +
      "from _metadata.file_path."
  )

  def folderDoesNotFit(path: String, key: String, dataType: String): DataException = new DataException(
    "HF_VALUE_DOES_NOT_FIT",
    s"The folder '$key=...' of '$path' holds no value of the column's type, $dataType. Give a schema in which the " +
      "column is a string."
  )

  def loadingScript(dataset: String, script: String): UsageException = unsupported(
    s"$dataset is defined by the loading script $script, which neither this connector nor `datasets` runs. Name its " +
      "files with the option data_files, or read the Hub's Parquet copy, if there is one, with the options " +
      "revision='refs/convert/parquet' and data_dir='<config>'."
  )

  /** @param reason why the Hub's Parquet copy cannot stand in */
  def formatNotDecoded(dataset: String, format: String, reason: String): UsageException = unsupported(
    s"$dataset is in the format $format, which this connector does not decode, and $reason. Load it with `datasets` " +
      "and pass it to spark_huggingface.from_dataset."
  )

  def noReadableFile(dataset: String): DataException =
    new DataException("HF_BAD_FILE", s"No Parquet file of '$dataset' can be read. Unset on_bad_files to see why.")

  def savedFileNotFound(dataset: String, state: String, name: String): DataException = new DataException(
    "HF_BAD_FILE",
    s"'$state' of '$dataset' names the file '$name', which is missing. Upload it, or read the files that are there " +
      "with the option data_files='**/data-*.arrow'."
  )

  def revisionWithoutRepo(): UsageException =
    invalidOption("Only a dataset repo has revisions. Leave the option 'revision' out.")

  def filesNamedTwice(): UsageException =
    invalidOption("The path names files already. Leave the options data_files and data_dir out.")

  def malformedDataFiles(dataFiles: String): UsageException = invalidOption(
    "data_files must be a pattern, a list of patterns, a map from split to patterns, or a list of {split, path} that " +
      s"names each split once, but is ${dataFiles.take(300)}."
  )

  def dataDirTooLong(limit: Int): UsageException =
    invalidOption(s"data_dir has over $limit characters. Name a folder of the dataset.")

  def addressOutsideDataset(address: String, dataset: String): UsageException = invalidOption(
    s"data_files names '${address.takeWhile(_ != '?')}', which is outside $dataset or at another revision. Give " +
      "paths within the dataset, and load other datasets or revisions on their own."
  )

  def pathOutsideDataset(path: String): UsageException =
    invalidOption(s"The path '$path' leads out of the dataset. Give a path within it.")

  def misplacedDoubleStar(pattern: String): UsageException = invalidOption(
    s"In the pattern '$pattern', '**' must stand alone between slashes. Write, for example, 'data/**/*.parquet'."
  )

  def malformedSplit(expression: String, reason: String): UsageException = invalidOption(
    s"Cannot read the split '$expression': $reason. Write, for example, 'train', 'train[:10%]', 'train[5:20]' or " +
      "'train+test'."
  )

  def tooFewRowsToRound(split: String, rows: Long): UsageException =
    invalidOption(s"Split '$split' has $rows rows, and pct1_dropremainder needs at least 100. Leave the rounding out.")

  def columnNotFound(option: String, column: String, columns: Seq[String]): UsageException =
    invalidOption(s"Option '$option': there is no column '$column'. The columns are ${choices(columns)}.")

  def malformedFilters(found: String): UsageException = invalidOption(
    s"Option 'filters': expected (column, operator, value) triples in a list, such as [('score', '>', 0.9)], not $found."
  )

  def unknownFilterOperator(operator: String, operators: Seq[String]): UsageException =
    invalidOption(s"Option 'filters': '$operator' is none of ${choices(operators)}.")

  def filterNeedsList(operator: String, found: String): UsageException =
    invalidOption(s"Option 'filters': '$operator' takes a list, not $found.")

  def filterOfOtherType(column: String, dataType: String, value: String): UsageException =
    invalidOption(s"Option 'filters': column '$column' is $dataType and cannot be compared with $value.")

  private def schemasDiffer(message: String) = new UsageException("HF_SCHEMAS_DIFFER", message)
}
