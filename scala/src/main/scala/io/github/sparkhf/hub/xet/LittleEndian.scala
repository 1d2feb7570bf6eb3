package io.github.sparkhf.hub.xet

import java.nio.ByteBuffer
import java.nio.ByteOrder

private[xet] object LittleEndian {
  def wrap(bytes: Array[Byte]): ByteBuffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)

  def allocate(size: Int): ByteBuffer = wrap(new Array[Byte](size))
}
