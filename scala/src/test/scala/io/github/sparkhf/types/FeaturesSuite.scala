package io.github.sparkhf.types

import scala.util.Random

import org.apache.spark.sql.types._

import io.github.sparkhf.common.Json
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.types.Feature._

class FeaturesSuite extends munit.FunSuite {
  private def yaml(list: String) = FeatureYaml.read(Card.parseYaml(s"features: $list").get("features"))
  private def json(text: String) = FeatureJson.readAll(Json.parse(text.replace('\'', '"')))
  private def one(feature: Feature) = Features(Seq("a" -> feature))

  private val leaves = Vector("null", "bool", "uint8", "uint64", "float16", "large_string", "timestamp[ns]", "date64")
    .map(name => Value(name)) ++ Vector(
    Value("timestamp[s, tz=Europe/Paris]"),
    Value("decimal256(50, 2)"),
    ClassLabel(Seq("no", "1")),
    Named("Image"),
    Named("Json"),
    Named("Audio", Json.obj("sampling_rate" -> 16000, "decode" -> false)),
    Named("Array2D", Json.obj("shape" -> Seq[Any](null, 2), "dtype" -> "uint8")),
    Named("Translation", Json.obj("languages" -> Seq("fr", "en"))),
    Named("TranslationVariableLanguages")
  )

  private def randomFeature(random: Random, depth: Int): Feature = random.nextInt(if (depth == 0) 1 else 5) match {
    case 0 | 1 => leaves(random.nextInt(leaves.size))
    case 2 => Features(Seq("_type", "name").map(_ -> randomFeature(random, depth - 1)))
    case 3 => ListOf(randomFeature(random, depth - 1), large = random.nextBoolean())
    case _ => ListOf(randomFeature(random, depth - 1), length = Some(3))
  }

  test("features survive YAML, JSON and column metadata") {
    val random = new Random(7)
    for (features <- Seq.fill(1000)(Features(Seq("a", "b").map(_ -> randomFeature(random, 3))))) {
      assertEquals(FeatureYaml.read(FeatureYaml.write(features)), features)
      assertEquals(FeatureJson.fromFileMetadata(FeatureJson.toFileMetadata(features)), Some(features))
      assertEquals(FeatureTypes.featuresOf(FeatureTypes.schemaOf(features)), features)
    }
  }

  test("a sequence of fields is a struct of lists, and a list of fields is a list of structs") {
    val text = Value("string")
    assertEquals(yaml("[{name: a, sequence: [{name: a, dtype: string}]}]"), one(one(ListOf(text))))
    assertEquals(yaml("[{name: a, list: [{name: a, dtype: string}]}]"), one(ListOf(one(text))))
    assertEquals(json("{'a': {'_type': 'Sequence', 'feature': {'a': 'string'}, 'length': -1}}"), one(one(ListOf(text))))
    assertEquals(json("{'a': {'_type': 'List', 'feature': {'a': 'string'}}}"), one(ListOf(one(text))))
  }

  test("class names are ordered by their number") {
    val names = (0 to 10).map(id => s"'$id': c$id").reverse.mkString(", ")
    assertEquals(yaml(s"[{name: a, dtype: {class_label: {names: {$names}}}}]"), one(ClassLabel((0 to 10).map("c" + _))))
    intercept[HuggingFaceException](yaml("[{name: a, dtype: {class_label: {names: {1: x}}}}]"))
  }

  test("only features that say more than the type become metadata, on the field they describe") {
    val schema = FeatureTypes.schemaOf(json("{'n': 'int64', 's': {'picture': 'image'}}"))
    assertEquals(schema.map(_.metadata), Seq(Metadata.empty, Metadata.empty))
    val picture = schema("s").dataType.asInstanceOf[StructType]("picture")
    assertEquals(picture.metadata.getString("huggingface"), """{"_type":"Image"}""")
  }

  test("a feature that no longer fits its column is dropped") {
    val label = FeatureTypes.schemaOf(one(ClassLabel(Seq("x")))).head
    assertEquals(FeatureTypes.featuresOf(StructType(Seq(label.copy(dataType = BinaryType)))), one(Value("binary")))
  }

  test("a map is a list of entries, and a type that `datasets` lacks is refused by name") {
    val map = new StructType().add("a", MapType(StringType, IntegerType))
    assertEquals(FeatureTypes.featuresOf(map), json("{'a': [{'key': 'string', 'value': 'int32'}]}"))
    val months = new StructType().add("age", YearMonthIntervalType())
    assert(intercept[HuggingFaceException](FeatureTypes.featuresOf(months)).getMessage.contains("'age'"))
  }
}
