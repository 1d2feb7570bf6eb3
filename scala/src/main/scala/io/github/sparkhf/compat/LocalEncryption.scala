package io.github.sparkhf.compat

import java.io.ByteArrayInputStream
import java.io.ByteArrayOutputStream

import org.apache.commons.io.IOUtils
import org.apache.spark.SparkEnv

/** Protects bytes on local disk as Spark protects its own, which it does if `spark.io.encryption.enabled` is set. */
object LocalEncryption {
  def encrypt(bytes: Array[Byte]): Array[Byte] = {
    val encrypted = new ByteArrayOutputStream(bytes.length)
    val out = SparkEnv.get.serializerManager.wrapForEncryption(encrypted)
    out.write(bytes)
    out.close()
    encrypted.toByteArray
  }

  /** @param length that of the plain bytes */
  def decrypt(bytes: Array[Byte], length: Int): Array[Byte] = {
    val in = SparkEnv.get.serializerManager.wrapForEncryption(new ByteArrayInputStream(bytes))
    try IOUtils.toByteArray(in, length)
    finally in.close()
  }
}
