package io.github.sparkhf.dataset

import java.nio.charset.StandardCharsets.UTF_8

import org.apache.commons.codec.digest.DigestUtils

import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.store.DataFile

/**
 * `column=value` folders. Anyone can name a folder so, whatever its files hold. The writer therefore ends each file's
 * name in a checksum of the folders and the file's size, and folders are believed only where that checksum holds.
 *
 * Names are percent-encoded, but with `~` for `%`, which the Hub's viewer would decode. Stored folders may have either
 * spelling. The checksum is always that of the spelling with `%`.
 */
object Partitions {

  /** The value of a folder for null. */
  val Null: String = "__HIVE_DEFAULT_PARTITION__"
  private val MaxValueBytes = 160
  private val Shortened = "~"
  private val ShortenedWithTildes = "~~(?=[0-9a-f]{32}(/|$))"
  private val Checksummed = raw"(?s).*-(p(\d{1,3})_[0-9a-f]{8})${FileFormat.Extensions}".r

  /** The nested folders for these columns and values; `None` is null. */
  def folders(values: Seq[(String, Option[String])]): String =
    withTildes(
      values.map { case (column, value) => s"${escape(column)}=${value.fold(Null)(folderValue)}" }.mkString("/")
    )

  /** The folders of the same columns, each for null. */
  def withoutValues(folders: String): String =
    folders.split('/').map(_.takeWhile(_ != '=') + "=" + Null).mkString("/")

  def withColumnsRenamed(folders: String, newNames: Map[String, String]): String = {
    def spelt(column: String) = withTildes(escape(column))
    val renamed = newNames.map { case (before, after) => spelt(before) -> spelt(after) }
    val parts = folders.split('/').map(_.span(_ != '='))
    parts.map { case (column, value) => renamed.getOrElse(column, column) + value }.mkString("/")
  }

  /** What ends the name of a file of this size in these folders. */
  def partitionChecksum(folders: String, size: Long): String = checksum(withPercents(folders), size)

  /** The file's partition folders as `folders` spells them, if its checksum holds. */
  def sealedFolders(file: DataFile): Option[String] = checkedFolders(file).map(withTildes)

  /** The columns that a checksummed file is partitioned by. */
  def columns(file: DataFile): Seq[String] = pairs(file).map(_._1)

  /** The columns that all of the files are partitioned by, if they agree and the schema has them. Else none. */
  def commonColumns(files: Seq[DataFile], inSchema: Seq[String]): Seq[String] = files.map(columns).distinct match {
    case Seq(shared) if shared.forall(inSchema.contains) => shared
    case _ => Nil
  }

  /** The values that every row of a checksummed file has. A value too long for a folder's name is left out. */
  def values(file: DataFile): Seq[(String, Option[String])] = pairs(file).collect {
    case (column, Null) => column -> None
    case (column, value) if !value.contains(Shortened) => column -> Some(Urls.decode(value))
  }

  /** In the spelling with `%`. */
  private def checkedFolders(file: DataFile): Option[String] = file.name match {
    case Checksummed(found, depth) =>
      val stored = file.path.split('/').init.takeRight(depth.toInt).mkString("/")
      Seq(stored, withPercents(stored)).find(checksum(_, file.size) == found)
    case _ => None
  }

  private def checksum(folders: String, size: Long): String =
    s"p${folders.count(_ == '/') + 1}_${DigestUtils.sha256Hex(s"$folders/$size").take(8)}"

  private def withTildes(folders: String): String = folders.replace(Shortened, "~~").replace('%', '~')

  private def withPercents(folders: String): String =
    if (!folders.contains('~')) folders
    else folders.replaceAll(ShortenedWithTildes, "*").replace('~', '%').replace("*", Shortened)

  private def pairs(file: DataFile): Seq[(String, String)] =
    checkedFolders(file).toSeq.flatMap(_.split('/')).map { folder =>
      val (column, value) = folder.span(_ != '=')
      Urls.decode(column) -> value.drop(1)
    }

  private def folderValue(value: String): String = {
    val escaped = escape(value)
    if (escaped.getBytes(UTF_8).length <= MaxValueBytes) escaped
    else escaped.take(32) + Shortened + DigestUtils.sha256Hex(value).take(32)
  }

  /** Keeps letters and digits. A leading `.` or `__` would hide the folder, and buckets refuse a trailing `..`. */
  private def escape(text: String): String = {
    val codes = text.codePoints.toArray
    codes.indices.map { index =>
      val code = codes(index)
      val char = new String(Character.toChars(code))
      val plain = code <= Char.MaxValue && Character.isLetterOrDigit(code) || char == "-" ||
        char == "_" && (index > 0 || !text.startsWith("__")) || char == "." && index > 0 && index < codes.length - 1
      if (plain) char else char.getBytes(UTF_8).map(byte => f"%%${byte & 0xff}%02X").mkString
    }.mkString
  }
}
