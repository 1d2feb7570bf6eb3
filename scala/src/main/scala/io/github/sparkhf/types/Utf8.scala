package io.github.sparkhf.types

import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.compat.Binaries.byteAt
import io.github.sparkhf.compat.Binaries.longAt

/**
 * Spark's strings may hold any bytes, but other readers of Parquet and Arrow refuse a whole file for one that is not
 * UTF-8. Every written string passes here, and the JDK has no check that does not also decode.
 *
 * Blocks of ASCII are skipped. Other bytes go through a state machine that has no branch for the processor to
 * mispredict: a byte's entry in `Steps` holds the next state for each state, and a state is its own position there.
 */
object Utf8 {
  private final val HighBits = 0x8080808080808080L
  private final val BlockBytes = 16
  private final val StateMask = 63

  private final val BetweenCharacters = 0
  private final val Invalid = 6
  private final val OneToGo = 12
  private final val TwoToGo = 18
  private final val ThreeToGo = 24
  // These four narrow the second byte, to rule out overlong forms, surrogates and code points past U+10FFFF.
  private final val AfterE0 = 30
  private final val AfterED = 36
  private final val AfterF0 = 42
  private final val AfterF4 = 48

  private val Steps: Array[Long] = Array.tabulate(256) { byte =>
    (BetweenCharacters to AfterF4 by 6).map(state => next(state, byte).toLong << state).sum
  }

  def checked(text: UTF8String): UTF8String =
    if (isValid(text)) text else throw new Misfit(s"${Misfit.quoted(text)} has bytes that are not UTF-8")

  def isValid(text: UTF8String): Boolean = {
    val end = text.numBytes
    var state = BetweenCharacters
    var at = 0
    while (at <= end - BlockBytes) {
      val isAscii = ((longAt(text, at) | longAt(text, at + 8)) & HighBits) == 0
      if (!isAscii || state != BetweenCharacters) state = run(state, text, at, at + BlockBytes)
      at += BlockBytes
    }
    state == BetweenCharacters && endsInAscii(text, at) || run(state, text, at, end) == BetweenCharacters
  }

  /** For less than a block. It may look at bytes before `from`, and say no because of them. */
  private def endsInAscii(text: UTF8String, from: Int): Boolean = {
    val lastWord = text.numBytes - 8
    lastWord >= 0 && ((longAt(text, math.min(from, lastWord)) | longAt(text, lastWord)) & HighBits) == 0
  }

  private def run(start: Int, text: UTF8String, from: Int, until: Int): Int = {
    val steps = Steps
    var state = start.toLong
    var at = from
    while (at < until) {
      state = steps(byteAt(text, at) & 0xff) >>> state.toInt // A shift heeds only the lowest six bits.
      at += 1
    }
    state.toInt & StateMask
  }

  private def next(state: Int, byte: Int): Int = {
    def within(lowest: Int, highest: Int) = byte >= lowest && byte <= highest
    state match {
      case BetweenCharacters if byte < 0x80 => BetweenCharacters
      case BetweenCharacters if byte == 0xe0 => AfterE0
      case BetweenCharacters if byte == 0xed => AfterED
      case BetweenCharacters if byte == 0xf0 => AfterF0
      case BetweenCharacters if byte == 0xf4 => AfterF4
      case BetweenCharacters if within(0xc2, 0xdf) => OneToGo
      case BetweenCharacters if within(0xe1, 0xef) => TwoToGo
      case BetweenCharacters if within(0xf1, 0xf3) => ThreeToGo
      case OneToGo if within(0x80, 0xbf) => BetweenCharacters
      case TwoToGo if within(0x80, 0xbf) => OneToGo
      case ThreeToGo if within(0x80, 0xbf) => TwoToGo
      case AfterE0 if within(0xa0, 0xbf) => OneToGo
      case AfterED if within(0x80, 0x9f) => OneToGo
      case AfterF0 if within(0x90, 0xbf) => TwoToGo
      case AfterF4 if within(0x80, 0x8f) => TwoToGo
      case _ => Invalid
    }
  }
}
