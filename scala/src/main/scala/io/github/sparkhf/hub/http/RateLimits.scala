package io.github.sparkhf.hub.http

/** What the Hub's answers say about its quotas. */
object RateLimits {
  private val Limit = """"([^"]*)"\s*;\s*r\s*=\s*(\d{1,9})\s*;\s*t\s*=\s*(\d{1,9})""".r
  private val Policy = """"([^"]*)"\s*;\s*q\s*=\s*(\d{1,9})""".r
  private val StatedWait = """(?i)(?:try|wait)\b.{0,40}?\b(\d{1,6}|an?) (second|minute|hour)""".r
  private val SecondsIn = Map("second" -> 1L, "minute" -> 60L, "hour" -> 3600L)

  /** The resolves that an anonymous user gets in a window, assumed until the Hub says otherwise. */
  val SmallestQuota: Int = 3000

  /** `name` is the class of requests, such as `api` or `resolvers`, and `size` what a window allows. */
  final case class Quota(name: String, left: Int, size: Int, secondsToReset: Int) {
    private val resetsAt = System.currentTimeMillis() + secondsToReset * 1000L

    def leftNow: Int = if (System.currentTimeMillis() > resetsAt) size else left
  }

  final case class Wait(seconds: Long, isQuota: Boolean)

  def quotas(response: Response): List[Quota] =
    response.header("RateLimit").toList.flatMap(Limit.findAllMatchIn).map { found =>
      val policy =
        response.header("RateLimit-Policy").flatMap(Policy.findAllMatchIn(_).find(_.group(1) == found.group(1)))
      Quota(
        found.group(1),
        found.group(2).toInt,
        policy.map(_.group(2).toInt).getOrElse(SmallestQuota),
        found.group(3).toInt
      )
    }

  /**
   * How long a 429 asks us to wait. `RateLimit` comes with every answer and explains it only when nothing
   * is left; the limit on commits is separate, and states its wait in the message.
   */
  def requestedWait(response: Response, reason: String): Option[Wait] =
    quotas(response)
      .find(_.left == 0)
      .map(quota => Wait(quota.secondsToReset + 1L, isQuota = true))
      .orElse(retryAfter(response).orElse(statedWait(reason)).map(Wait(_, isQuota = false)))

  def retryAfter(response: Response): Option[Long] =
    response.header("Retry-After").filter(_.matches("\\d{1,9}")).map(_.toLong)

  private[http] def statedWait(reason: String): Option[Long] = StatedWait.findFirstMatchIn(reason).map { found =>
    val count = if (found.group(1).head.isDigit) found.group(1).toLong else 1L
    count * SecondsIn(found.group(2).toLowerCase(java.util.Locale.ROOT))
  }
}
