package io.github.sparkhf.read.text

import java.io.InputStream
import java.io.InputStreamReader
import java.nio.ByteBuffer
import java.nio.CharBuffer
import java.nio.charset.CharacterCodingException
import java.nio.charset.Charset
import java.nio.charset.CodingErrorAction
import java.nio.charset.StandardCharsets.UTF_8
import java.util.Locale

import io.github.sparkhf.options.Options

/** The options `encoding` and `encoding_errors`. Parsers work on UTF-8, which passes through untouched. */
final case class Encoding(charset: String, errors: String) {
  def isPlain: Boolean = charset == UTF_8.name && errors == "strict"

  /** @param fail given the line at or before the trouble, and what it is */
  def toUtf8(in: InputStream, fail: (Long, String) => Nothing): InputStream = if (isPlain) in
  else
    new ArrayInput {
      private val action = Encoding.Actions(errors)
      private val reader =
        new InputStreamReader(
          in,
          Charset.forName(charset).newDecoder.onMalformedInput(action).onUnmappableCharacter(action)
        )
      private val chars = new Array[Char](8192)
      private var ready = ByteBuffer.allocate(0)
      private var line = 1L

      override def read(target: Array[Byte], offset: Int, length: Int): Int = {
        if (!ready.hasRemaining) ready = UTF_8.encode(CharBuffer.wrap(chars, 0, decodeSome()))
        val count = math.min(length, ready.remaining)
        ready.get(target, offset, count)
        if (count == 0 && length > 0) -1 else count
      }

      override def close(): Unit = in.close()

      private def decodeSome(): Int =
        try {
          var count = math.max(0, reader.read(chars, 0, chars.length - 1))
          if (count > 0 && chars(count - 1).isHighSurrogate) count += math.max(0, reader.read(chars, count, 1))
          for (index <- 0 until count) if (chars(index) == '\n') line += 1
          count
        } catch { case _: CharacterCodingException => fail(line, Encoding.mismatch(charset, "here or soon after ")) }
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

  def mismatch(charset: String, where: String = ""): String =
    s"the text ${where}is not valid $charset. Set the option encoding (cp1252 or utf-16, for example), or " +
      "encoding_errors=replace."

  private def charsetOf(name: String): String = {
    val bare = name.toLowerCase(Locale.ROOT).filter(_.isLetterOrDigit)
    Charset.forName((JavaNames.get(bare).toSeq ++ Seq(name.replace('_', '-'), bare)).find(Charset.isSupported).get).name
  }
}
