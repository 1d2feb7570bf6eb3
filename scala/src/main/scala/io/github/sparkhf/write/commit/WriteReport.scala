package io.github.sparkhf.write.commit

import java.util.Locale

import io.github.sparkhf.auth.Notices
import io.github.sparkhf.write.task.WrittenFile

/** The one line by which a write tells its user what it did. */
private[write] object WriteReport {
  private val Units = Seq("kB", "MB", "GB", "TB")

  /**
   * @param target
   *   the split in words
   * @param created
   *   the repo or bucket that the write made, such as `private repo`
   */
  def published(target: String, files: Seq[WrittenFile], address: String, created: Option[String]): Unit = {
    val what = s"${count(files.map(_.rows).sum, "row")} in ${count(files.size.toLong, "file")}"
    val creation = created.map(store => s", in a new $store").getOrElse("")
    Notices.tell(s"Wrote $what (${sizes(files)}) to the $target$creation: $address")
  }

  /** @param replaced how many files the new ones take the place of */
  def edited(operation: String, target: String, replaced: Int, files: Seq[WrittenFile], address: String): Unit = {
    val what = s"${count(replaced.toLong, "file")} with ${count(files.count(_.rows > 0).toLong, "file")}"
    Notices.tell(s"$operation replaced $what (${sizes(files)}) in the $target: $address")
  }

  def unchanged(operation: String, target: String): Unit =
    Notices.tell(s"$operation changed nothing in the $target, and made no commit.")

  def skipped(target: String): Unit =
    Notices.tell(s"Wrote nothing to the $target: it has this write already, or the save mode leaves it as it is.")

  def withoutRows(target: String): Unit = Notices.tell(s"Wrote nothing to the $target: there are no rows to add.")

  private def sizes(files: Seq[WrittenFile]): String =
    s"${bytes(files.map(_.stored.size).sum)}, ${bytes(files.map(_.stored.sentBytes).sum)} uploaded"

  private def count(number: Long, noun: String): String =
    "%,d %s%s".formatLocal(Locale.ROOT, number, noun, if (number == 1) "" else "s")

  private def bytes(number: Long): String = {
    val power = Units.indices.count(index => number >= math.pow(1000, index + 1.0))
    if (power == 0) s"$number B"
    else "%.1f %s".formatLocal(Locale.ROOT, number / math.pow(1000, power.toDouble), Units(power - 1))
  }
}
