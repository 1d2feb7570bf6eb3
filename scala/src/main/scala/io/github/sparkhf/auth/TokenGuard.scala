package io.github.sparkhf.auth

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.compat.Callers
import io.github.sparkhf.errors.LoginErrors

/**
 * Refuses the ways of giving a token on which Spark would record it. The Python package makes those safe, by sending a
 * stand-in instead, so this concerns other clients.
 */
object TokenGuard {
  private val RedactionSetting = "spark.sql.redaction.string.regex"
  private val TokenAfterItsName = """(?<=(?i:token)\W{1,6})hf_[\w.-]+"""
  private val Removed = "removed-by-spark-huggingface"

  /** Spark hides an option of this name in plans, but Spark Connect records the whole request. */
  def checkOption(token: String): Unit =
    if (Login.isToken(token) && Callers.isSparkConnect) {
      val session = SparkSession.active
      val isRedacted = redaction(session).exists(pattern => token.replaceAll(pattern, "").isEmpty)
      if (!isRedacted && !wasSetAtStart(session, token)) throw LoginErrors.tokenInConnectRequest(RedactionSetting)
    }

  /**
   * The value of a setting that holds a token. Spark copies the settings of a running session into the event log with
   * each job, and hides only those that it was started with.
   */
  def setting(session: SparkSession, name: String): Option[String] =
    session.conf.getAll.find(_._1.equalsIgnoreCase(name)).map { case (key, value) =>
      if (Login.isToken(value) && !wasSetAtStart(session, value)) {
        session.conf.set(key, Removed)
        throw LoginErrors.tokenInRunningSession(key)
      }
      value
    }

  /** The parsed plan of `CREATE TABLE` shows its options and properties in full, unless a pattern says otherwise. */
  def hideInPlans(session: SparkSession): Unit = redaction(session) match {
    case None => session.conf.set(RedactionSetting, TokenAfterItsName)
    case Some(own) if !own.contains(TokenAfterItsName) => session.conf.set(RedactionSetting, s"$own|$TokenAfterItsName")
    case Some(_) =>
  }

  private def redaction(session: SparkSession): Option[String] =
    session.conf.getAll
      .get(RedactionSetting)
      .orElse(session.sparkContext.getConf.getOption("spark.redaction.string.regex"))

  private def wasSetAtStart(session: SparkSession, token: String): Boolean =
    session.sparkContext.getConf.getAll.exists(_._2 == token)
}
