package io.github.sparkhf.hub.http

import scala.util.Try

import io.github.sparkhf.errors.HubErrors

/**
 * How long the user is willing to wait for the Hub, in seconds. Travels to executors.
 *
 * @param metadataSeconds
 *   the least that the first try of a call to the API or a resolve may be silent
 * @param downloadSeconds
 *   the same for a download
 * @param maxWaitSeconds
 *   for one request in all, if the user has set it
 * @param isPersistent
 *   whether server errors and broken connections are waited out as a busy Hub is, because uploaded work is at stake
 */
final case class Patience(
    metadataSeconds: Int = 0,
    downloadSeconds: Int = 0,
    maxWaitSeconds: Option[Int] = None,
    isPersistent: Boolean = false
) {

  /** Ten minutes, unless the user has asked for another time. */
  def totalSeconds: Int = maxWaitSeconds.getOrElse(Seq(600, metadataSeconds, downloadSeconds).max)
}

object Patience {

  /** @param maxWait the option `max_wait` */
  def from(variable: String => Option[String], maxWait: Option[String]): Patience = {
    def timeout(name: String): Int = variable(name).map(seconds(name, _)).getOrElse(0)
    Patience(
      timeout("HF_HUB_ETAG_TIMEOUT"),
      timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
      maxWait.map(seconds("The option max_wait", _))
    )
  }

  private def seconds(setting: String, text: String): Int = Try(BigDecimal(text.trim).toDouble).toOption match {
    case Some(number) if number > 0 => math.ceil(number).toInt
    case _ => throw HubErrors.badWait(setting, text)
  }
}
