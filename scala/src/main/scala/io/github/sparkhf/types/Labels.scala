package io.github.sparkhf.types

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.errors.HuggingFaceException.choices

/** Between the names and the numbers of a class label. As in `datasets`, a negative number means that there is none. */
final class Labels(names: Seq[String]) {
  private val count = names.size
  private lazy val numbers = names.iterator.zipWithIndex.map { case (name, index) => name -> index.toLong }.toMap
  private lazy val encoded = names.map(UTF8String.fromString).toArray

  def named(name: String): Option[Long] = numbers.get(name)

  def checked(number: Long): Long =
    if (number < count) number else throw new Misfit(s"the label $number is past the last one, ${count - 1}")

  /** Of a name, or else of the digits of a number from -1. */
  def ofText(text: String): Long = named(text).orElse(named(text.trim)).orElse(ofDigits(text.trim)).getOrElse {
    throw new Misfit(s"${Misfit.quoted(text)} is none of the labels ${choices(names)}")
  }

  /** Whether the text is the usual spelling of a number that the label has: `1`, but not `01`. */
  def isNumber(text: String): Boolean = ofDigits(text).exists(_.toString == text)

  private def ofDigits(text: String): Option[Long] =
    if (text == "-1") Some(-1L)
    else if (text.nonEmpty && text.length < 10 && text.forall(_.isDigit) && text.toInt < count) Some(text.toLong)
    else None

  /** Null for a negative number. */
  def nameOf(number: Long): UTF8String = if (number < 0) null else encoded(checked(number).toInt)
}
