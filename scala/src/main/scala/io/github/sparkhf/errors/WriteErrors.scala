package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption
import io.github.sparkhf.errors.CommonCodes.laterVersion
import io.github.sparkhf.errors.CommonCodes.layoutConflict
import io.github.sparkhf.errors.CommonCodes.unsupported
import io.github.sparkhf.errors.HuggingFaceException.choices

/** Writes that are refused while they are planned. A `target` is a split in words: "split 'train' of user/name". */
object WriteErrors {
  val ConfigNameRule = "Use at most 200 characters, and leave out <>:/\\|?*."
  val SplitNameRule = "Use letters, digits, '_' and '.', at most 100 of them, and not the name 'all'."

  def noPath(): UsageException = invalidOption("Name the dataset to write, as in save(\"user/name\").")

  def notOnTheHub(): UsageException = invalidOption(
    "Only repos and buckets can be written, as 'user/name' or 'buckets/user/name'. For a folder, use write.parquet."
  )

  def badConfigName(name: String): UsageException =
    invalidOption(s"'$name' cannot name a config. $ConfigNameRule")

  def badSplitName(name: String): UsageException =
    invalidOption(s"'$name' cannot name a split. $SplitNameRule")

  def badFolderName(name: String): UsageException =
    invalidOption(
      s"Cannot write into a folder named '$name'. Name a plain folder inside the dataset, without wildcards."
    )

  def pathNamesFile(path: String): UsageException = invalidOption(
    s"'$path' is the name of a file, but a write makes its files in a folder and names them itself. Leave the " +
      "file's name out of the path and of data_dir, and choose a split with the option split. An overwrite replaces " +
      "that whole split."
  )

  def featuresNotAMap(): UsageException =
    invalidOption("Option 'features' must map columns to features. In Python, pass json.dumps(features.to_dict()).")

  def noSuchColumn(subject: String, name: String, columns: Seq[String]): UsageException =
    invalidOption(s"$subject names '$name', which is not a column. The columns: ${choices(columns)}.")

  def branchOfBucket(): UsageException =
    invalidOption(
      "A bucket has no branches or pull requests. Leave out 'revision' and 'create_pr', or write to a repo."
    )

  def streamWithWriteId(): UsageException = invalidOption(
    "A stream cannot have a write_id or open pull requests. Its checkpoint identifies it, and 'revision' can name " +
      "a branch or a pull request."
  )

  def bucketWithoutXet(): UsageException = unsupported("Buckets take uploads only by Xet. Unset HF_HUB_DISABLE_XET.")

  def updatingStream(): UsageException =
    unsupported(
      "A stream cannot update a dataset's rows. Use the output mode append or complete, which replaces the split with " +
        "each batch."
    )

  def overwriteByFilter(filter: String, partitionBy: Seq[String]): UsageException = unsupported(
    s"Cannot overwrite the rows where $filter: only whole partitions can be replaced, each column chosen with '='. " +
      s"The partition columns: ${choices(partitionBy)}."
  )

  def newerReceipt(path: String, dataset: String, found: String, known: Int): UsageException =
    laterVersion(s"The stream's state in '$path' of $dataset", found, known)

  def noToken(): AccessException = new AccessException(
    "HF_BAD_LOGIN",
    "Writing needs a write token. Set the option 'token' or HF_TOKEN, or run `hf auth login` on the driver."
  )

  def splitExists(target: String, file: String): ConflictException = new ConflictException(
    "HF_SPLIT_EXISTS",
    s"""The $target already holds data, such as '$file'. Use mode("append") or mode("overwrite"), or write to """ +
      "another split or config."
  )

  def changedSinceRead(target: String): ConflictException = new ConflictException(
    "HF_STALE_READ",
    s"Another write changed the $target after it was loaded or while this job was rewriting it, and those rows would " +
      "be lost or brought back. Nothing was written; load it again, compute the rows from that, and write them."
  )

  def schemaChanged(target: String): ConflictException = new ConflictException(
    "HF_STALE_READ",
    s"Another writer changed the schema of the $target during this write. Nothing was written; run it again."
  )

  /** @param part `split` or `config` */
  def unnamedTarget(target: String, part: String, sources: Seq[String]): UsageException = new UsageException(
    "HF_AMBIGUOUS_TARGET",
    s"This would overwrite the $target with rows from its $part ${choices(sources)}. Say which $part to replace " +
      s"with the option $part, or in a table's name, as in owner.name.config.split."
  )

  def notPartitioned(target: String, file: String, partitionBy: Seq[String]): UsageException = layoutConflict(
    s"Cannot replace single partitions of the $target: '$file' was not written partitioned by " +
      s"${choices(partitionBy)}. First load all of the split's rows and overwrite it with them, with this " +
      "partitioning and partitionOverwriteMode=static."
  )

  def secondDefault(marked: String, dataset: String): UsageException = layoutConflict(
    s"Config '$marked' is the default of $dataset, and `datasets` refuses a second. Leave out the option config to " +
      "write to it, or choose another name."
  )

  /** @param fitting the value of `file_format` that fits the file, if there is one */
  def mixedFormats(
      target: String,
      format: String,
      holder: String,
      file: String,
      fitting: Option[String]
  ): UsageException = {
    val wayOut = fitting match {
      case Some(value) => s"Set the option file_format=$value, or write to a new dataset."
      case None => "Write to a new dataset."
    }
    layoutConflict(
      s"Cannot write $format to the $target: its $holder holds '$file', and `datasets` cannot load a dataset of " +
        s"mixed formats. $wayOut"
    )
  }

  def hiddenByCard(target: String, key: String): UsageException = layoutConflict(
    s"Cannot write to the $target: the card gives the config '$key', which would hide part of what is written. " +
      "Write to another config, or remove that key from the card."
  )

  def overwritesSpanningSplit(target: String, configs: Seq[String]): UsageException = layoutConflict(
    s"Cannot overwrite the $target, since it is made of the files of the configs ${choices(configs)}. Load and " +
      "overwrite each of those with the option config, and this split follows."
  )

  def breaksSpanningSplit(target: String, spanning: String): UsageException = layoutConflict(
    s"Cannot write the $target: the pattern of the $spanning would take the new files, and it has another schema. " +
      "Choose a folder outside that pattern with the option data_dir, or write to another dataset."
  )

  def patternTakesNewFiles(target: String, other: String, patterns: Seq[String]): UsageException = layoutConflict(
    s"Cannot write the $target: the $other has the pattern ${choices(patterns)}, which would take the new files. " +
      "Choose a folder outside that pattern with the option data_dir, or narrow it under 'configs' in the card."
  )

  def tooManyPatterns(count: Int, file: String): UsageException = layoutConflict(
    s"The card would have to name $count files, such as '$file', to keep them apart from the new ones. Give their " +
      "split a narrower pattern under 'configs' in the card, or write to another dataset."
  )

  def folderFull(folder: String, dataset: String, limit: Int): DataException = new DataException(
    "HF_LIMIT_EXCEEDED",
    s"Folder '$folder' of $dataset is full: the Hub allows $limit entries. Choose another with the option data_dir."
  )
}
