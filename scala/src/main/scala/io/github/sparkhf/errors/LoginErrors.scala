package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.invalidOption

/** Failures to tell which Hub to call, and as whom. No message holds a token. */
object LoginErrors {
  def badEndpoint(example: String): UsageException =
    invalidOption(
      s"The endpoint must be an address such as $example, with no password or query. " +
        "Correct the option 'endpoint' or HF_ENDPOINT."
    )

  def malformedToken(): AccessException =
    new AccessException("HF_BAD_LOGIN", "The token holds a space or a character that no token has. Copy it again.")

  def unavailableInPython(problem: String): AccessException =
    new AccessException(
      "HF_BAD_LOGIN",
      s"huggingface_hub could not get the token: ${problem.stripSuffix(".")}. Log in again, or give the option 'token'."
    )

  def foreignToken(): AccessException =
    new AccessException("HF_BAD_LOGIN", "The token was given by another session or process. Give it again in this one.")

  def tokenInRunningSession(setting: String): UsageException =
    new UsageException(
      "HF_TOKEN_EXPOSED",
      s"Spark may have copied $setting into its event log, since it was set in a running session. Unset it, and " +
        "replace the token if others can read that log. Give a token safely with --conf when Spark starts, with " +
        "HF_TOKEN, with HuggingFace.login(spark, token) in Scala, or with spark.conf.set in Python with the package."
    )

  def tokenInConnectRequest(redactionSetting: String): UsageException =
    new UsageException(
      "HF_TOKEN_EXPOSED",
      "Spark Connect copies requests into its event log, with the option 'token'. Replace the token if others can " +
        "read that log. Give a token safely through the Python package spark-huggingface, with HF_TOKEN on the " +
        s"server, or after setting $redactionSetting to hf_[A-Za-z0-9_.-]+."
    )
}
