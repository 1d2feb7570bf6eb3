package io.github.sparkhf.errors

/** Failures to tell which Hub to call, and as whom. No message holds a token. */
object LoginErrors {
  def badEndpoint(example: String): UsageException =
    new UsageException(
      "HF_INVALID_OPTION",
      s"The endpoint must be an address such as $example, with no password or query. " +
        "Correct the option 'endpoint' or HF_ENDPOINT."
    )

  def malformedToken(): AccessException =
    new AccessException("HF_BAD_LOGIN", "The token holds a space or a character that no token has. Copy it again.")

  def loginLost(): AccessException =
    new AccessException(
      "HF_LOGIN_LOST",
      "Spark does not have this client's Hugging Face login, as happens when a jar is added. " +
        "Call spark_huggingface.register(spark)."
    )

  def foreignToken(): AccessException =
    new AccessException("HF_LOGIN_LOST", "The option 'token' is from another session. Give the token again.")
}
