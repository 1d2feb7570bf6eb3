package io.github.sparkhf.auth

import java.util.UUID
import java.util.WeakHashMap

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.common.Collections
import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.LoginErrors

/**
 * The environment variables of the user's program. They are the JVM's own unless Python has sent others: a notebook
 * sets `HF_TOKEN` after the JVM has started, and a Spark Connect client runs on another machine.
 */
object ClientSettings {
  // Session settings are copied into the event log, and into the sessions that run streams. So this names the login.
  private val LoginKey = "spark.huggingface.loginId"
  private val StandInPrefix = "sent-with-login-"

  private final class Login(val id: String, val variables: Map[String, String])

  private val logins = new WeakHashMap[SparkSession, Login]()
  @volatile private var driverVariables: Map[String, String] = sys.env

  /** Lives on the driver; reads the active session. */
  def environment: Map[String, String] =
    SparkSession.getActiveSession.flatMap(_.conf.getOption(LoginKey)).fold(driverVariables) { id =>
      val login = synchronized(Collections.fromJava(logins.values.iterator).find(_.id == id)).getOrElse {
        throw LoginErrors.loginLost()
      }
      // The server may name a mirror for its clients, but it never lends them its login.
      driverVariables.filter(variable => variable._1 == "HF_ENDPOINT" || variable._1 == "HF_HUB_DISABLE_XET") ++
        login.variables + ("HF_TOKEN_PATH" -> "/dev/null")
    }

  /** The value of the option `token`. Python sends it with its login, and leaves a stand-in in plans and settings. */
  def token(option: String): String =
    if (!option.startsWith(StandInPrefix)) option
    else environment.getOrElse(option, throw LoginErrors.foreignToken())

  /** Called by the Python process that runs this driver, with all of its `HF_` variables as a JSON object. */
  def setForDriver(json: String): Unit = synchronized {
    // Notebooks may share a driver, and the settings of each hold its own stand-ins.
    val standIns = driverVariables.filter(_._1.startsWith(StandInPrefix))
    driverVariables = sys.env.filterNot(_._1.matches("HF_.*|HUGGING_FACE_.*")) ++ standIns ++ parse(json)
  }

  private[auth] def setForSession(session: SparkSession, json: String): Unit = synchronized {
    val id = Option(logins.get(session)).fold(UUID.randomUUID.toString)(_.id)
    logins.put(session, new Login(id, parse(json)))
    session.conf.set(LoginKey, id)
  }

  private def parse(json: String): Map[String, String] =
    Json.parse(json).entries.map { case (name, value) => name -> value.asText }.toMap
}
