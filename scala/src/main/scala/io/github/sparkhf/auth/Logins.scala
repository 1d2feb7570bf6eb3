package io.github.sparkhf.auth

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode
import org.apache.spark.sql.SparkSession

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.compat.Callers
import io.github.sparkhf.compat.SessionValue
import io.github.sparkhf.errors.LoginErrors

/**
 * Finds the login of whoever is using the driver: that of the calling Python process, else the one that the active
 * session was given, else the one that the JVM was started with.
 *
 * Python describes its login in JSON. `variables` has its `HF_` variables; `token` its token, or `problem` the reason
 * why that could not be had; and `stand_ins` the tokens that it has replaced in options and settings.
 */
object Logins {
  private val ofSession = new SessionValue[String]("login")
  private val ofLastCaller = new SessionValue[String]("login of the last Python call")

  /** A server may name a mirror for its clients, but it never lends them its token. */
  private val SharedWithClients = Set("HF_ENDPOINT", "HF_HUB_DISABLE_XET")

  def current: Login = {
    val session = SparkSession.getActiveSession.orElse(SparkSession.getDefaultSession)
    val json = Callers.python match {
      case Some(python) if python.hasPackage =>
        val own = python.call("login")
        session.foreach(ofLastCaller.set(_, own))
        Some(own)
      case Some(_) => session.flatMap(ofSession.get)
      // Spark goes on with a Python call in threads of its own, as for a stream.
      case None => session.flatMap(each => ofSession.get(each).orElse(ofLastCaller.get(each)))
    }
    json match {
      case Some(text) => describedBy(Json.parse(text))
      case None => Login.fromEnvironment(sys.env)
    }
  }

  def setToken(session: SparkSession, token: String): Unit = {
    val variables = (sys.env - "HF_HUB_DISABLE_IMPLICIT_TOKEN").toSeq.filter(_._1.matches("HF_ENDPOINT|HF_HUB_.*"))
    receive(session, Json.obj("variables" -> Json.obj(variables: _*), "token" -> token).toString)
  }

  /** Earlier stand-ins stay, since the session's settings and views may still hold them. */
  private[auth] def receive(session: SparkSession, json: String): Unit = {
    val login = Json.parse(json).asInstanceOf[ObjectNode]
    val earlier = ofSession.get(session).toSeq.flatMap(Json.parse(_).path("stand_ins").entries)
    login.replace("stand_ins", Json.obj(earlier ++ login.path("stand_ins").entries: _*))
    ofSession.set(session, login.toString)
  }

  private def describedBy(login: JsonNode): Login = {
    def texts(name: String) = login.path(name).entries.map { case (key, value) => key -> value.asText }.toMap
    def token() = login.text("problem") match {
      case Some(problem) => throw LoginErrors.unavailableInPython(problem)
      case None => login.text("token")
    }
    val shared = sys.env.filter { case (name, _) => SharedWithClients(name) }
    new Login(shared ++ texts("variables"), () => token(), texts("stand_ins"))
  }
}
