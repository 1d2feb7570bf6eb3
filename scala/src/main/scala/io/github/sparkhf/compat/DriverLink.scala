package io.github.sparkhf.compat

import java.lang.invoke.MethodHandles
import java.lang.invoke.MethodType
import java.lang.reflect.InvocationHandler
import java.lang.reflect.InvocationTargetException
import java.lang.reflect.Proxy

import scala.concurrent.Await
import scala.concurrent.Future
import scala.concurrent.duration.Duration
import scala.concurrent.duration.DurationInt
import scala.reflect.ClassTag

import org.apache.commons.lang3.reflect.ConstructorUtils
import org.apache.commons.lang3.reflect.MethodUtils.invokeMethod
import org.apache.commons.lang3.reflect.MethodUtils.invokeStaticMethod
import org.apache.spark.SparkEnv

/** Lets executors ask the driver, over Spark's own connection, and so with its authentication and encryption. */
final class DriverLink private (endpoint: AnyRef) {
  import DriverLink._

  /** Waits for as long as the driver takes. */
  def ask(question: Array[Byte]): Array[Byte] = {
    val timeout = ConstructorUtils.invokeConstructor(rpcClass("RpcTimeout"), 365.days, "none").asInstanceOf[AnyRef]
    val answer = invokeMethod(endpoint, "ask", question, timeout, ClassTag.AnyRef)
    Await.result(answer.asInstanceOf[Future[Array[Byte]]], Duration.Inf)
  }
}

object DriverLink {
  type Reply = Array[Byte] => Unit

  /** Call this once on the driver. `receive` runs on a thread of Spark's, so it must leave any work to another. */
  def listen(env: SparkEnv, name: String)(receive: (Array[Byte], Reply) => Unit): Unit = {
    val handler: InvocationHandler = (proxy, method, arguments) =>
      method.getName match {
        case "receiveAndReply" =>
          val answering: PartialFunction[Any, Unit] = { case question: Array[Byte] =>
            receive(question, answer => invokeMethod(arguments(0), "reply", answer.asInstanceOf[AnyRef]))
          }
          answering
        case "receive" => PartialFunction.empty
        case "rpcEnv" => rpcEnv(env)
        case "hashCode" => Int.box(System.identityHashCode(proxy))
        case "equals" => Boolean.box(arguments(0) eq proxy.asInstanceOf[AnyRef])
        case "toString" => name
        case _ => null
      }
    val endpointClass = rpcClass("RpcEndpoint")
    val endpoint = Proxy.newProxyInstance(endpointClass.getClassLoader, Array(endpointClass), handler)
    invokeMethod(rpcEnv(env), "setupEndpoint", name, endpoint)
  }

  /** Nothing if the driver does not listen under this name. */
  def find(env: SparkEnv, name: String): Option[DriverLink] = {
    val utilities = Class.forName("org.apache.spark.util.RpcUtils")
    try Some(new DriverLink(invokeStaticMethod(utilities, "makeDriverRef", name, env.conf, rpcEnv(env))))
    catch {
      case failure: InvocationTargetException =>
        if (rpcClass("RpcEndpointNotFoundException").isInstance(failure.getCause.getCause)) None
        else throw failure.getCause
    }
  }

  /** Plain reflection would load every class that `SparkEnv` names, and Spark 4.3 ships without some. */
  private def rpcEnv(env: SparkEnv): AnyRef = MethodHandles.publicLookup
    .findVirtual(classOf[SparkEnv], "rpcEnv", MethodType.methodType(rpcClass("RpcEnv")))
    .invokeWithArguments(env)

  private def rpcClass(name: String): Class[_] = Class.forName(s"org.apache.spark.rpc.$name")
}
