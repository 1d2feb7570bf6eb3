package io.github.sparkhf.errors

/**
 * A server's answer to a request that failed.
 *
 * @param code
 *   the `X-Error-Code`, such as `RepoNotFound`
 * @param reason
 *   the server's own words, free of secrets
 * @param isFromHub
 *   if not, it comes from a file or storage server, which knows nothing of the user's login
 */
final case class HubAnswer(
    status: Int,
    code: Option[String],
    reason: String,
    requestId: Option[String] = None,
    isFromHub: Boolean = true
) {
  override def toString: String =
    s"HTTP $status" + (if (reason.isEmpty) "" else s": $reason") + requestId.map(", request " + _).getOrElse("")

  def isStorageLimit: Boolean = reason.matches("(?i).*storage (limit|quota).*")

  def isFileLimit: Boolean = reason.matches("(?i).*(over the limit of [\\d,]+ files|too many files per directory).*")
}

/** The Hub refused a request, or kept failing it. It is also of one of the five kinds. */
sealed trait HubError extends HuggingFaceException {
  def answer: HubAnswer

  def status: Int = answer.status

  def hubCode: Option[String] = answer.code

  def reason: String = answer.reason

  /** Whether the repo or the account is full, so that no other way of sending the same files can succeed. */
  def isLimit: Boolean = answer.isStorageLimit || answer.isFileLimit

  /** Whether the repo or bucket is missing, or hidden from the caller. Without a token, the Hub says so with a 401. */
  def meansNoRepo(hasToken: Boolean): Boolean = hubCode match {
    case Some(name) => name == "RepoNotFound"
    case None => status == 404 || status == 401 && !hasToken
  }
}

private final class HubUsageException(id: String, message: String, val answer: HubAnswer)
    extends UsageException(id, message)
    with HubError

private final class HubAccessException(id: String, message: String, val answer: HubAnswer)
    extends AccessException(id, message)
    with HubError

private final class HubDataException(id: String, message: String, val answer: HubAnswer)
    extends DataException(id, message)
    with HubError

private final class HubConflictException(id: String, message: String, val answer: HubAnswer)
    extends ConflictException(id, message)
    with HubError

private final class HubUnavailableException(id: String, message: String, val answer: HubAnswer)
    extends UnavailableException(id, message)
    with HubError

/** A request that must not be repeated blindly got no clear answer, so it may or may not have taken effect. */
final class OutcomeUnknown private[errors] (val problem: String, val status: Option[Int])
    extends UnavailableException("HF_HUB_UNAVAILABLE", problem)
