package io.github.sparkhf.dataset

import io.github.sparkhf.store.DataFile

/**
 * A format that writes can make.
 *
 * @param extension
 *   what ends the names of its files, which is also its name in the option `file_format`
 */
sealed abstract class FileFormat(val extension: String, val label: String) extends Product with Serializable {

  /** Whether `datasets` loads the file together with files of this format. */
  def includes(file: DataFile): Boolean

  /** Whether a file of this format can take the file's place under its name. */
  def canReplace(file: DataFile): Boolean = includes(file)
}

object FileFormat {
  case object Parquet extends FileFormat("parquet", "Parquet") {
    override def includes(file: DataFile): Boolean = FileNames.isParquet(file)
  }

  case object JsonLines extends FileFormat("jsonl", "JSON Lines") {
    private val Name = """(?is).*\.(json|jsonl|ndjson)(\.(gz|gzip|bz2|xz|lz4|zst|zstd|zip))?""".r.pattern

    override def includes(file: DataFile): Boolean = Name.matcher(file.name).matches

    /** Writes make only plain lines. */
    override def canReplace(file: DataFile): Boolean = file.name.endsWith("." + extension)
  }

  val All: Seq[FileFormat] = Seq(Parquet, JsonLines)

  /** A regular expression for the end of a written file's name. */
  val Extensions: String = All.map(_.extension).mkString("""\.(?:""", "|", ")")

  def of(file: DataFile): Option[FileFormat] = All.find(_.includes(file))

  /** Whether the files are of one format, and can be edited in it. */
  def canReplaceAll(files: Seq[DataFile]): Boolean = All.exists(format => files.forall(format.canReplace))
}
