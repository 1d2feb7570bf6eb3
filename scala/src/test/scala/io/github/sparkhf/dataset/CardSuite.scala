package io.github.sparkhf.dataset

import scala.util.Random
import scala.util.Try

import org.yaml.snakeyaml.Yaml

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.errors.HuggingFaceException

class CardSuite extends munit.FunSuite {
  private def card(yaml: String) = s"---\n$yaml\n---\n# Title\n"
  private def json(text: String) = Json.parse(text.replace('\'', '"'))
  private def set(readme: String, key: String, value: String) = Card.withKeys(readme, Seq(key -> Some(json(value))))
  private def refusal(yaml: String) = intercept[HuggingFaceException](Card.parse(card(yaml))).getMessage

  test("scalars mean what they mean to PyYAML") {
    assertEquals(
      Card.parse(card("a: [yes, Off, ~, 010, 0x1f, 1_000, 1.5, 1e3, 09, '1', !!str 2, 2024-01-01, y]")),
      json("{'a': [true, false, null, 8, 31, 1000, 1.5, '1e3', '09', '1', '2', '2024-01-01', 'y']}")
    )
  }

  test("front matter may follow blank lines or a byte order mark, and use CRLF") {
    for (readme <- Seq("\n\n---\r\na: 1\r\n--- \r\nbody", 0xfeff.toChar.toString + "---\na: 1\n---"))
      assertEquals(Card.parse(readme), json("{'a': 1}"))
    for (readme <- Seq("", "# Title\n---\na: 1\n---\n", "---\na: 1\n", card("# nothing")))
      assertEquals(Card.parse(readme).size, 0)
  }

  test("a slash may be escaped in double quotes, and only there") {
    val data = Card.parse(card("""a: ["in\/out", "in\\/out", 'in\/out', in\/out]"""))
    assertEquals(data.get("a"), Json.array(Seq("in/out", "in\\/out", "in\\/out", "in\\/out")))
  }

  test("deep features are read") {
    assertEquals(Card.parse(card("a: " + "[" * 150 + "]" * 150)).size, 1)
  }

  test("any bytes come back from their text") {
    val random = new Random(7)
    val pieces =
      Seq("a", "é", "😀", "𐂀").map(_.getBytes("UTF-8")) ++ Seq(0x80, 0xe9, 0xed, 0xf0, 0xb2).map(b => Array(b.toByte))
    for (bytes <- Seq.fill(2000)(Array.fill(8)(pieces(random.nextInt(pieces.size))).flatten))
      assertEquals(LosslessText.encode(LosslessText.decode(bytes)).toSeq, bytes.toSeq)
  }

  test("bytes that are not UTF-8 stay, in the front matter and the body") {
    def latin1(yaml: String) = s"---\n# café\nname: José\n$yaml---\ndéjà\n".getBytes("ISO-8859-1")
    assertEquals(LosslessText.encode(set(LosslessText.decode(latin1("")), "a", "1")).toSeq, latin1("a: 1\n").toSeq)
  }

  test("front matter without a line is filled, whatever rules the body has") {
    assertEquals(set("---\n---\nText: one: two\n---\n", "a", "1"), "---\na: 1\n---\nText: one: two\n---\n")
  }

  test("anchors and merges are expanded") {
    assertEquals(
      Card.parse(card("a: &x {p: 1, q: 2}\nb: {q: 3, <<: *x}\nc: *x")),
      json("{'a': {'p': 1, 'q': 2}, 'b': {'q': 3, 'p': 1}, 'c': {'p': 1, 'q': 2}}")
    )
  }

  test("a thousand configs that share an anchor are read") {
    val configs = (1 to 1000).map(index => s"- config_name: c$index\n  features: *f").mkString("\n")
    assertEquals(Card(Some(card(s"f: &f [{name: a, dtype: string}]\nconfigs:\n$configs"))).configs.size, 1000)
  }

  test("an emoji is read wherever it falls") {
    for (length <- 1010 to 1030) assertEquals(Card.parse(card("a: " + "x" * length + "😀")).size, 1)
  }

  test("cards past the limits are refused") {
    val bomb = (1 to 30).map(level => s"a$level: &a$level [*a${level - 1}, *a${level - 1}]").mkString("\n")
    assert(refusal(s"a0: &a0 x\n$bomb").contains("aliases expand"))
    assert(refusal("a: " + "[" * 100000).contains("nested more than"))
    assert(refusal("a: " + "x" * YamlReader.MaxLength).contains("longer than"))
    assert(refusal("a: &a [*a]").contains("nested more than"))
    assert(refusal("a: b: c").contains("README.md"))
  }

  test("random YAML is read or refused, never a crash") {
    val random = new Random(5)
    for (yaml <- Seq.fill(5000)(Seq.fill(random.nextInt(6))(RandomTrees.text(random)).mkString))
      assert(Try(Card.parse(card(yaml))).failed.toOption.forall(_.isInstanceOf[HuggingFaceException]), yaml)
  }

  test("an edit leaves every other byte alone") {
    val before =
      "\n---\n# 😀 mine\nlicense:   'mit'  # why\nold: |\n  text\n\n# next\ntags: [a,\n  b]\n---\nbody\n---\n"
    for (newline <- Seq("\n", "\r\n")) {
      val edited =
        Card.withKeys(before.replace("\n", newline), Seq("old" -> Some(json("[1]")), "new" -> Some(json("2"))))
      val expected = before.replace("old: |\n  text\n", "old:\n- 1\n").replace("b]\n", "b]\nnew: 2\n")
      assertEquals(edited, expected.replace("\n", newline))
    }
    assertEquals(Card.withKeys(before, Seq("tags" -> None)), before.replace("tags: [a,\n  b]\n", ""))
    assertEquals(set(before, "license", "'mit'"), before)
  }

  test("the items of a list that stay keep their text, and comments survive") {
    val before = card("configs:\n  # first\n  - {config_name: a}  # note\n  # second\n  - config_name: b\nz: 1")
    assertEquals(
      set(before, "configs", "[{'config_name': 'a'}, {'config_name': 'c'}]"),
      card("configs:\n  # first\n  - {config_name: a}  # note\n  # second\n  - config_name: c\nz: 1")
    )
  }

  test("a key that aliases an anchor in a replaced key keeps its value") {
    assertEquals(set(card("a: &x [1]\nb: *x\nc:  2"), "a", "3"), card("a: 3\nb:\n- 1\nc:  2"))
    assertEquals(set(card("a: &x 1\nb: &x 2\nc: *x"), "b", "3"), card("a: &x 1\nb: 3\nc: 2"))
  }

  test("front matter is added where there is none, and rewritten where it is in braces") {
    assertEquals(set("# Title\n", "a", "1"), card("a: 1"))
    assertEquals(set(card("{a: 1, b: 2}"), "a", "3"), card("a: 3\nb: 2"))
  }

  test("any value reads back, with our reader and with SnakeYAML's own") {
    val random = new Random(6)
    (1 to 1000).foldLeft(card("keep:   me")) { (readme, _) =>
      val (key, value) = (s"key${random.nextInt(3)}", RandomTrees.tree(random))
      val edited = Card.withKeys(readme, Seq(key -> Some(value)))
      assertEquals(Card.parse(edited).get(key), value, edited)
      val loaded = new Yaml().load[java.util.Map[String, AnyRef]](edited.stripSuffix("---\n# Title\n"))
      assertEquals(Json.mapper.writeValueAsString(loaded.get(key)), value.toString, edited)
      assert(edited.startsWith("---\nkeep:   me\n"), edited)
      edited
    }
  }
}
