package io.github.sparkhf.auth

import java.nio.file.Files

import io.github.sparkhf.errors.HuggingFaceException

class LoginSuite extends munit.FunSuite {
  private val home = Files.createTempDirectory("home")
  private val login = Files.createDirectories(home.resolve(".cache/huggingface"))
  Files.write(login.resolve("token"), "from_file\r\n".getBytes)
  Files.write(login.resolve("stored_tokens"), "[a]\nhf_token = no\n\n[oauth-work]\nhf_token = from_profile\n".getBytes)

  override def afterAll(): Unit = org.apache.commons.io.FileUtils.deleteDirectory(home.toFile)

  private def token(option: Option[String], env: (String, String)*) =
    Login.fromEnvironment(env.toMap + ("HOME" -> home.toString)).access(None, option, None).token.map(_.value)

  test("the token comes from where huggingface_hub would take it") {
    assertEquals(token(Some("given"), "HF_TOKEN" -> "from_env"), Some("given"))
    assertEquals(token(None, "HF_TOKEN" -> "from_env", "HF_PROFILE" -> "work"), Some("from_profile"))
    assertEquals(token(None, "HF_TOKEN" -> "from_env", "HF_PROFILE" -> "other"), None)
    assertEquals(token(None, "HF_TOKEN" -> " from_env\n"), Some("from_env"))
    assertEquals(token(None, "HF_TOKEN" -> ""), Some("from_file"))
    assertEquals(token(None, "HF_HOME" -> "~/$SUB/huggingface", "SUB" -> ".cache"), Some("from_file"))
    assertEquals(token(None, "HF_HOME" -> "~/elsewhere"), None)
    assertEquals(token(None, "HF_HUB_DISABLE_IMPLICIT_TOKEN" -> "yes"), None)
    assertEquals(token(Some("True"), "HF_HUB_DISABLE_IMPLICIT_TOKEN" -> "yes"), Some("from_file"))
    assertEquals(token(Some("false")), None)
  }

  test("a token is never printed, even when it is malformed") {
    assert(!Login.fromEnvironment(Map.empty).access(None, Some("hf_secret"), None).toString.contains("hf_secret"))
    assert(!intercept[HuggingFaceException](token(Some("hf_secret X-Other: 1"))).getMessage.contains("hf_secret"))
  }
}
