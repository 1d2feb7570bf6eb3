package io.github.sparkhf.filesystem

import java.io.ByteArrayInputStream

import scala.util.Failure
import scala.util.Success
import scala.util.Try

import org.apache.commons.io.input.ClassLoaderObjectInputStream
import org.apache.commons.lang3.SerializationUtils
import org.apache.spark.SparkEnv

import io.github.sparkhf.common.Background
import io.github.sparkhf.compat.DriverLink
import io.github.sparkhf.errors.FileSystemErrors

/** The [[Driver]] as an executor reaches it. A question is a function, which travels as those of tasks do. */
private[filesystem] final class RemoteDriver private (link: DriverLink) {
  def ask[A](question: Driver => A): A = RemoteDriver.decode[Try[A]](link.ask(RemoteDriver.encode(question))).get
}

private[filesystem] object RemoteDriver {
  private val Name = "huggingface-file-system"
  private val pool = new Background("file-system", 64)

  def find(env: SparkEnv): Option[RemoteDriver] = DriverLink.find(env, Name).map(new RemoteDriver(_))

  def serve(env: SparkEnv, driver: Driver): Unit = DriverLink.listen(env, Name) { (question, reply) =>
    pool.submit {
      // The executor waits without a limit, so every failure must be answered.
      val answer =
        try encode(Success(FileSystemErrors.asHadoop(decode[Driver => Any](question).apply(driver))))
        catch { case failure: Throwable => encode(Failure(failure)) }
      reply(answer)
    }
  }

  private def encode(value: AnyRef): Array[Byte] =
    SerializationUtils.serialize(value.asInstanceOf[java.io.Serializable])

  /** Spark's own decoding would not find classes from a jar that was added later. */
  private def decode[A](bytes: Array[Byte]): A =
    new ClassLoaderObjectInputStream(getClass.getClassLoader, new ByteArrayInputStream(bytes))
      .readObject()
      .asInstanceOf[A]
}
