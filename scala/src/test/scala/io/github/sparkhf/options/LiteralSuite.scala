package io.github.sparkhf.options

import scala.util.Random

import io.github.sparkhf.dataset.RandomTrees
import io.github.sparkhf.errors.HuggingFaceException

class LiteralSuite extends munit.FunSuite {
  private def json(text: String): Option[String] = Literal.parse(text).map(_.toString)

  test("Python literals become the JSON they mean") {
    val cases = Seq(
      "[('a', '>=', -3), ('b', 'in', {1, 2},)]" -> """[["a",">=",-3],["b","in",[1,2]]]""",
      "{'train': ('x',), 1: None}" -> """{"train":["x"],"1":null}""",
      "'a', \"b\"" -> """["a","b"]""",
      "(1)" -> "1",
      "[(), {}, set()]" -> "[[],{},[]]",
      " TRUE " -> "true",
      "[False, null]" -> "[false,null]",
      "[12345678901234567890123, 1_000, 0.1000000000000000055, +.5]" ->
        "[12345678901234567890123,1000,0.1000000000000000055,0.5]",
      "[Decimal('1.50'), np.int64(7), np.str_('x')]" -> """[1.50,7,"x"]""",
      "[datetime.date(2024, 2, 9), datetime.datetime(2024, 2, 9, 1, 2)]" -> """["2024-02-09","2024-02-09T01:02:00"]""",
      "datetime.datetime(2024, 2, 9, 1, 2, 3, 40, tzinfo=datetime.timezone.utc)" -> "\"2024-02-09T01:02:03.00004Z\"",
      """['it\'s', '\x41\t\101', '\d', r'\t']""" -> """["it's","A\tA","\\d","\\t"]"""
    )
    for ((text, expected) <- cases) assertEquals(json(text), Some(expected), text)
  }

  test("other text is no literal") {
    val texts = Seq("", "train", "data/*.parquet", "007", "1.2.3", "[1", "[1 2]", "'a", "nan", "none", ",", "[a-c]*") ++
      Seq("{1: 2, 3}", "datetime.date(2023, 2, 29)", "open('x')", "1e9999999", "2024-01-01")
    for (text <- texts) assertEquals(json(text), None, text)
  }

  test("any JSON reads as itself") {
    val random = new Random(1)
    for (tree <- Seq.fill(500)(RandomTrees.tree(random))) assertEquals(json(tree.toString), Some(tree.toString))
  }

  test("random text is a literal or none, never a crash") {
    val random = new Random(2)
    val pieces = "[ ] ( ) { } , : ' \" \\ x U 1 - . e _ None date Decimal".split(' ')
    val results =
      Seq.fill(20000)(Literal.parse(Seq.fill(random.nextInt(8))(pieces(random.nextInt(pieces.length))).mkString))
    assert(results.exists(_.isDefined) && results.exists(_.isEmpty))
  }

  test("deep nesting is refused and long lists are not") {
    assert(intercept[HuggingFaceException](Literal.parse("[" * 100000)).getMessage.contains("100 levels"))
    assertEquals(Literal.parse((1 to 100000).mkString("(", ", ", ")")).map(_.size), Some(100000))
  }
}
