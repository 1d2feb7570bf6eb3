package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption

/** Failures of requests. An `action` completes "Could not ...", as `list 'user/name'` does. */
object HubErrors {
  private val HowToLogIn = "set the option 'token' or HF_TOKEN, or run `hf auth login` on the driver"

  def cancelled(): UnavailableException =
    new UnavailableException("HF_CANCELLED", "The wait for the Hub was cancelled. Nothing was written.")

  /** Tells from the answer what went wrong, and so what the user can do. */
  def refused(action: String, answer: HubAnswer, hasToken: Boolean): HubError = {
    def said(advice: String) = s"Could not $action: $advice ($answer)."
    def mistake(id: String, advice: String) = new HubUsageException(id, said(advice), answer)
    def denial(id: String, advice: String) = new HubAccessException(id, said(advice), answer)
    def outage(advice: String) = new HubUnavailableException("HF_HUB_UNAVAILABLE", said(advice), answer)

    (answer.status, answer.code.getOrElse("")) match {
      case _ if answer.isStorageLimit =>
        denial("HF_QUOTA_EXCEEDED", "the account's storage is full. Delete files or old versions, or change the plan")
      case _ if answer.isFileLimit =>
        val advice = "the repo would hold more files than the Hub allows. Write fewer and larger files, or use a bucket"
        new HubDataException("HF_LIMIT_EXCEEDED", said(advice), answer)
      case (429, _) => outage("the Hub stayed busy, or its rate limit did not lift. Try again later")
      case (status, _) if status >= 500 || status == 408 => outage("the server kept failing. Try again later")
      case _ if !answer.isFromHub => outage("the Hub's storage refused the request. Try again")
      case (_, "GatedRepo") if hasToken =>
        denial("HF_GATED", "the dataset is gated. Accept its terms on its web page with the token's account")
      case (_, "GatedRepo") =>
        denial("HF_GATED", s"the dataset is gated. Accept its terms on its web page, then $HowToLogIn")
      case (_, "RevisionNotFound") => mistake("HF_REVISION_NOT_FOUND", "there is no such branch, tag or commit")
      case (_, "EntryNotFound") => mistake("HF_DATASET_NOT_FOUND", "there is no such file")
      // Without a token, the Hub does not tell a mistyped name from a private one.
      case (401, _) if !hasToken =>
        mistake(
          "HF_DATASET_NOT_FOUND",
          s"it does not exist, or it needs a login and no token was found. Check the name, or $HowToLogIn"
        )
      case (_, "RepoNotFound") | (404, _) =>
        mistake("HF_DATASET_NOT_FOUND", "it does not exist, or it is private and this token cannot see it. Check both")
      case (401, _) =>
        denial("HF_INVALID_TOKEN", s"the token is invalid, expired or revoked. Get a new one, then $HowToLogIn")
      case (402, _) =>
        denial("HF_QUOTA_EXCEEDED", "an allowance of the account is spent. Wait for it to renew, or change the plan")
      case (403, _) if answer.reason.contains("is disabled") => denial("HF_FORBIDDEN", "the Hub has disabled it")
      case (403, _) =>
        denial(
          "HF_FORBIDDEN",
          "the token lacks the permission. Use one that has it; writing needs a write token, and your own name or " +
            "your organization's before the slash"
        )
      case (409 | 412, _) =>
        new HubConflictException("HF_COMMIT_CONFLICT", said("other changes kept coming first. Try again"), answer)
      case _ => mistake("HF_REQUEST_REFUSED", "the Hub refused the request")
    }
  }

  def revisionNotFound(refusal: HubError, revisions: Seq[String]): HubError = new HubUsageException(
    "HF_REVISION_NOT_FOUND",
    s"${withoutCode(refusal)} Its branches and tags: ${HuggingFaceException.choices(revisions)}.",
    refusal.answer
  )

  def noCommit(repo: String): UsageException =
    new UsageException("HF_DATASET_NOT_FOUND", s"Dataset '$repo' has no commit yet.")

  /** The network failed, or a server's answer made no sense. */
  def failed(action: String, cause: String): UnavailableException = unavailable(action, cause, "Try again.")

  def connectionBroke(action: String, cause: String): UnavailableException =
    unavailable(action, cause, "Check the network, and try again.")

  def stalled(action: String): UnavailableException = unavailable(
    action,
    "every connection stalled",
    "Try again later, or raise the option max_wait if the Hub or the network is slow."
  )

  def unreachable(action: String, cause: String): UnavailableException =
    unavailable(action, cause, "Check the endpoint, the network and the proxy settings.")

  def unknownHost(action: String, cause: String): UnavailableException =
    unavailable(action, cause, "The host name is unknown: check the endpoint and the proxy settings.")

  def untrusted(action: String, cause: String): UnavailableException =
    unavailable(action, cause, "Add the server's certificate authority to the JVM's trust store.")

  def listingBrokeOff(refusal: HubError): UnavailableException = new UnavailableException(
    "HF_HUB_UNAVAILABLE",
    s"A listing broke off after its first page (${refusal.answer}). Try again."
  )

  def outcomeUnknown(failure: HuggingFaceException): OutcomeUnknown = failure match {
    case refusal: HubError => new OutcomeUnknown(withoutCode(refusal), Some(refusal.status))
    case other => new OutcomeUnknown(withoutCode(other), None)
  }

  def badWait(setting: String, value: String): UsageException =
    invalidOption(s"$setting must be a number of seconds above 0, not '$value'.")

  /** What went wrong, without the advice, for a line of the log. */
  def inBrief(failure: HuggingFaceException): String = failure match {
    case refusal: HubError => refusal.answer.toString
    case other => withoutCode(other).replaceFirst("^Could not .*?: ", "").replaceFirst("\\.( .*)?$", "")
  }

  /** For a message that quotes another. */
  private[errors] def withoutCode(error: Throwable): String = error.getMessage.replaceFirst("^\\[\\w+] ", "")

  private def unavailable(action: String, cause: String, advice: String) =
    new UnavailableException("HF_HUB_UNAVAILABLE", s"Could not $action: ${cause.stripSuffix(".")}. $advice")
}
