package io.github.sparkhf.formats.parsing

import java.io.InputStream
import java.io.InputStreamReader
import java.nio.charset.CharacterCodingException
import java.nio.charset.Charset
import java.nio.charset.CodingErrorAction
import java.nio.charset.StandardCharsets.UTF_8
import java.util.Locale

import scala.annotation.nowarn

import org.apache.commons.io.input.ReaderInputStream

import io.github.sparkhf.errors.TextErrors
import io.github.sparkhf.options.Options

/** The options `encoding` and `encoding_errors`. Parsers work on UTF-8, which passes through untouched. */
final case class Encoding(charset: String, errors: String) {
  def isPlain: Boolean = charset == UTF_8.name && errors == "strict"

  /** @param placeOf how a message names a line */
  @nowarn("cat=deprecation") // Spark 3.3's commons-io has no builder.
  def toUtf8(in: InputStream, placeOf: Long => String): InputStream = if (isPlain) in
  else {
    val action = Encoding.Actions(errors)
    val decoder = Charset.forName(charset).newDecoder.onMalformedInput(action).onUnmappableCharacter(action)
    val text = new InputStreamReader(in, decoder) {
      private var line = 1L

      override def read(chars: Array[Char], offset: Int, length: Int): Int =
        try {
          val count = super.read(chars, offset, length)
          for (index <- offset until offset + count) if (chars(index) == '\n') line += 1
          count
        } catch {
          case _: CharacterCodingException => throw TextErrors.wrongEncoding(placeOf(line), charset, isExact = false)
        }
    }
    new ReaderInputStream(text, UTF_8, 8192)
  }
}

object Encoding {
  val Names: Seq[String] = Seq("encoding", "encoding_errors")

  private val Actions =
    Map(
      "strict" -> CodingErrorAction.REPORT,
      "replace" -> CodingErrorAction.REPLACE,
      "ignore" -> CodingErrorAction.IGNORE
    )

  /** Python's names that Java lacks, or gives another meaning. */
  private val JavaNames = Map(
    "utf8sig" -> "UTF-8",
    "utf16" -> "x-UTF-16LE-BOM",
    "utf16le" -> "UTF-16LE",
    "utf16be" -> "UTF-16BE",
    "macroman" -> "x-MacRoman",
    "cp874" -> "MS874",
    "cp932" -> "MS932",
    "cp936" -> "GBK",
    "cp949" -> "MS949",
    "cp950" -> "MS950"
  )

  def apply(options: Options): Encoding = Encoding(
    options.parsed(Seq("encoding"), "an encoding such as utf-8, utf-16 or cp1252")(charsetOf).getOrElse(UTF_8.name),
    options.oneOf("encoding_errors", Actions.keys.toSeq).getOrElse("strict")
  )

  private def charsetOf(name: String): String = {
    val bare = name.toLowerCase(Locale.ROOT).filter(_.isLetterOrDigit)
    Charset.forName((JavaNames.get(bare).toSeq ++ Seq(name.replace('_', '-'), bare)).find(Charset.isSupported).get).name
  }
}
