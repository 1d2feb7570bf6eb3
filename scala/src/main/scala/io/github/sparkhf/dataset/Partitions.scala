package io.github.sparkhf.dataset

import java.nio.charset.StandardCharsets.UTF_8

import org.apache.commons.codec.digest.DigestUtils

import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.store.DataFile

/**
 * `column=value` folders. Anyone can name a folder so, whatever its files hold. The writer therefore ends each file's
 * name in a seal, a checksum of the folders and the file's size, and only a sealed file's folders are believed.
 */
object Partitions {
  private val Null = "__HIVE_DEFAULT_PARTITION__"
  private val MaxValueBytes = 160
  private val Shortened = "~"
  private val Sealed = """(?s).*-(p(\d{1,3})_[0-9a-f]{8})\.parquet""".r

  /** The nested folders for these columns and values; `None` is null. */
  def folders(values: Seq[(String, Option[String])]): String =
    values.map { case (column, value) => s"${escape(column)}=${value.fold(Null)(folderValue)}" }.mkString("/")

  /** What ends the name of a file of this size in these folders. */
  def partitionChecksum(folders: String, size: Long): String =
    s"p${folders.count(_ == '/') + 1}_${DigestUtils.sha256Hex(s"$folders/$size").take(8)}"

  /** The file's partition folders, if it is sealed for them. */
  def sealedFolders(file: DataFile): Option[String] = Some(file.name).flatMap {
    case Sealed(found, depth) =>
      Some(file.path.split('/').init.takeRight(depth.toInt).mkString("/"))
        .filter(partitionChecksum(_, file.size) == found)
    case _ => None
  }

  /** The columns that a sealed file is partitioned by. */
  def columns(file: DataFile): Seq[String] = pairs(file).map(_._1)

  /** The columns that all of the files are partitioned by, if they agree and the schema has them. Else none. */
  def commonColumns(files: Seq[DataFile], inSchema: Seq[String]): Seq[String] = files.map(columns).distinct match {
    case Seq(shared) if shared.forall(inSchema.contains) => shared
    case _ => Nil
  }

  /** The values that every row of a sealed file has. A value too long for a folder's name is left out. */
  def values(file: DataFile): Seq[(String, Option[String])] = pairs(file).collect {
    case (column, Null) => column -> None
    case (column, value) if !value.contains(Shortened) => column -> Some(Urls.decode(value))
  }

  private def pairs(file: DataFile): Seq[(String, String)] =
    sealedFolders(file).toSeq.flatMap(_.split('/')).map { folder =>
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
