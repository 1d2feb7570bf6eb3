package io.github.sparkhf.formats.json

import io.github.sparkhf.formats.parsing.Boundary

/**
 * `}`, a line break and `{`, with only blanks between. No string holds a line break, and within an object or a list a
 * comma would stand there, so this is between two rows however the file is laid out.
 */
private[formats] object JsonBoundary extends Boundary {
  override def isBeforeByte: Boolean = true

  override def step(state: Int, byte: Byte): Int = byte.toChar match {
    case '}' => 1
    case '\n' => if (state == 0) 0 else 2
    case ' ' | '\t' | '\r' => state
    case '{' if state == 2 => Boundary.Found
    case _ => 0
  }
}
