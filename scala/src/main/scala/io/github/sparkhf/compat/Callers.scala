package io.github.sparkhf.compat

import scala.collection.concurrent.TrieMap

import py4j.ClientServerConnection
import py4j.GatewayServer
import py4j.Protocol
import py4j.Py4JPythonClientPerThread
import py4j.StringUtil

/** Tells on whose behalf the current thread of the driver runs. */
object Callers {

  // Starting PySpark's callback server replaces a gateway's client, while threads that exist stay with the old one.
  private val firstClients = TrieMap.empty[Py4JPythonClientPerThread, GatewayServer]

  def isSparkConnect: Boolean =
    Thread.currentThread.getStackTrace.exists(_.getClassName.startsWith("org.apache.spark.sql.connect."))

  /** Called by each Python process that has the package, with the gateway through which it reaches the driver. */
  def addGateway(server: GatewayServer): Unit = firstClients.put(clientOf(server), server)

  /**
   * The Python process whose call this thread is serving. Py4J gives each Python thread a connection and a JVM thread
   * of its own, so the answer is right even if several processes share the driver.
   */
  def python: Option[PythonCaller] = {
    val clients = firstClients.toSeq.flatMap { case (first, server) => Seq(first, clientOf(server)) }
    clients.map(_.getPerThreadConnection).find(_ != null).map(new PythonCaller(_))
  }

  private def clientOf(server: GatewayServer) = server.getCallbackClient.asInstanceOf[Py4JPythonClientPerThread]
}

/** Calls the object `Callbacks` of the Python package, in the Python thread that waits for this one. */
final class PythonCaller private[compat] (connection: ClientServerConnection) {

  def call(method: String, arguments: String*): String =
    String.valueOf(Protocol.getReturnValue(send(method, arguments), null))

  def hasPackage: Boolean = connection.synchronized {
    val isMissing = Protocol.isError(send("is_listening", Nil))
    // Py4J then takes the rest of that call for a second one, and refuses it too. This reads the second refusal.
    if (isMissing) connection.sendCommand("")
    !isMissing
  }

  private def send(method: String, arguments: Seq[String]): String = {
    val encoded = arguments.map(text => s"${Protocol.STRING_TYPE}${StringUtil.escape(text)}")
    val command = (Seq("c", "spark_huggingface", method) ++ encoded).mkString("", "\n", "\ne\n")
    connection.synchronized(connection.sendCommand(command))
  }
}
