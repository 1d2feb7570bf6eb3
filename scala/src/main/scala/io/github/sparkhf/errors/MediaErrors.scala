package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.unsupported
import io.github.sparkhf.errors.HuggingFaceException.choices

/** Failures to make rows of media folders and WebDataset archives. */
object MediaErrors {
  def undeclaredLabel(path: String, folder: String, labels: Seq[String]): DataException = new DataException(
    "HF_VALUE_DOES_NOT_FIT",
    s"'$path' lies in the folder '$folder', but the declared labels are ${choices(labels)}. Correct the features, or " +
      "set the option drop_labels=true."
  )

  def wrongLabelType(): UsageException = unsupported("Declare the column 'label' as bigint, int or string.")

  def wrongMediaColumnType(column: String): UsageException =
    unsupported(s"Declare the column '$column' as struct<bytes: binary, path: string>.")

  def wrongMediaType(dataType: String): UsageException =
    unsupported(s"A media column cannot be $dataType. Declare it as struct<bytes: binary, path: string>.")

  def wrongMemberType(column: String, dataType: String): UsageException =
    unsupported(s"Column '$column' cannot be $dataType. Declare it as string or binary.")

  /** @param problem a sentence on the column that the schema lacks, with the way out */
  def unknownMember(path: String, problem: String): DataException =
    new DataException("HF_VALUE_DOES_NOT_FIT", s"In file '$path', $problem")

  def splitWithoutMetadata(dataset: String, split: String, column: String): DataException = badMetadata(
    s"Split '$split' of $dataset has no metadata file, and the dataset has no column '$column' for its files. Read " +
      "the split with the option data_dir or data_files."
  )

  def mixedMetadataFiles(dataset: String, kinds: Seq[String]): DataException = badMetadata(
    s"The metadata files of $dataset are of several kinds: ${choices(kinds)}. Choose one with the option " +
      "metadata_filenames, or set drop_metadata=true."
  )

  def noFileNameColumn(dataset: String, metadata: String, columns: Seq[String]): DataException = badMetadata(
    s"'$metadata' of $dataset needs a text column 'file_name' or '*_file_name', or a list 'file_names' or " +
      s"'*_file_names', but has ${choices(columns)}. Add one, or set the option drop_metadata=true."
  )

  def fileNameOutsideFolder(metadata: String, name: String): DataException = badMetadata(
    s"'$metadata' names '${name.takeWhile(_ != '?')}', which is not within its folder. File names must be relative " +
      "to the metadata file. Correct it, or set the option drop_metadata=true."
  )

  def namedFileNotFound(metadata: String, name: String, path: String): DataException =
    badMetadata(s"'$metadata' names '$name', but there is no file '$path'. Add it, or filter its row out.")

  private def badMetadata(message: String) = new DataException("HF_BAD_METADATA_FILE", message)
}
