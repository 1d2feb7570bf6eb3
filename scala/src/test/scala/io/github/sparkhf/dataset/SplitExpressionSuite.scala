package io.github.sparkhf.dataset

import io.github.sparkhf.errors.HuggingFaceException

class SplitExpressionSuite extends munit.FunSuite {
  private def parse(text: String) = SplitExpression.parse(text, Seq("train", "test"))

  test("slices follow Python, and percentages round halves to even") {
    val cases = Seq(
      ("train", 0, 250),
      ("train[10:20]", 10, 20),
      ("train[-10:]", 240, 250),
      ("train[-999:1_000]", 0, 250),
      ("train[20:10]", 20, 20),
      ("train[1%:3%]", 2, 8),
      ("train[-10%:]", 225, 250),
      ("train[50:52%](pct1_dropremainder)", 100, 104)
    )
    for ((text, from, to) <- cases) assertEquals(parse(text).head.range(250), (from.toLong, to.toLong), text)
  }

  test("sums and 'all' give their splits in order") {
    assertEquals(
      parse("test + train[:1]").map(term => term.split -> term.isWhole),
      Seq("test" -> true, "train" -> false)
    )
    assertEquals(parse("all").map(_.split), Seq("train", "test"))
  }

  test("a malformed expression is refused with examples") {
    for (text <- Seq("", "train+", "train[1]", "train[:101%]", "train[:5](closest)", "train[:1.5%]"))
      assert(intercept[HuggingFaceException](parse(text)).getMessage.contains("train[:10%]"), text)
  }
}
