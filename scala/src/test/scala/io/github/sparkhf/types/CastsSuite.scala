package io.github.sparkhf.types

import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8

import scala.util.Random
import scala.util.Try

import org.apache.spark.sql.types.DateType
import org.apache.spark.sql.types.LongType
import org.apache.spark.sql.types.TimestampType
import org.apache.spark.unsafe.types.UTF8String

class CastsSuite extends munit.FunSuite {
  test("a dtype is spelt as it was parsed") {
    val names = Seq("uint16", "large_binary", "string_view", "time32[s]", "time64[ns]", "decimal256(50, -2)") ++
      Seq("timestamp[ms, tz=+01:00]", "fixed_size_binary[16]", "duration[ns]", "date64")
    for (name <- names) {
      assert(!DType.parse(name).isInstanceOf[DType.Unknown], name)
      assertEquals(DType.parse(name).name, name)
    }
    assertEquals(DType.parse("time32[ns]"), DType.Unknown("time32[ns]"))
  }

  test("the check of UTF-8 agrees with the JDK's decoder") {
    val random = new Random(3)
    val edges = Seq(0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5)
    def piece(): Array[Byte] = random.nextInt(4) match {
      case 0 => Array.fill(1 + random.nextInt(4))(edges(random.nextInt(edges.size)).toByte)
      case 1 => "é中😀".getBytes(UTF_8)
      case _ => Array.fill(random.nextInt(40))('a'.toByte)
    }
    for (_ <- 1 to 50000) {
      val bytes = Array[Byte](-1) ++ Array.fill(3)(piece()).flatMap(_.toSeq) ++ Array[Byte](-128)
      def buffer = ByteBuffer.wrap(bytes, 1, bytes.length - 2)
      val text = UTF8String.fromBytes(bytes, 1, bytes.length - 2)
      assertEquals(Utf8.isValid(text), Try(UTF_8.newDecoder.decode(buffer)).isSuccess, bytes.toSeq)
    }
  }

  test("Json is one value in UTF-8, as Python's parsers want it") {
    val check = Casts.toFeature(DType.Text(), Feature.Named("Json"), isDeclared = true).get
    for (json <- Seq("1", " [NaN, {}]\n", "\"é\"", "null").map(UTF8String.fromString))
      assertEquals(check(json), json: Any)
    val byteOrderMark = 0xfeff.toChar
    val zero = 0.toChar
    for (text <- Seq("", "{} {}", "[1", "\"a", "hi", s"$byteOrderMark{}", s"[$zero]$zero", s"${zero}1"))
      intercept[Misfit](check(UTF8String.fromString(text)))
  }

  test("a number that is cast and cast back is itself") {
    val random = new Random(5)
    val dtypes = "bool int8 uint8 int32 int64 uint64 float32 float64 string".split(' ').toSeq ++
      Seq("decimal128(10, 2)", "decimal256(40, 0)", "duration[s]")
    for (dtype <- dtypes.map(DType.parse); _ <- 1 to 2000) {
      val number = random.nextLong() >> random.nextInt(64)
      val there = Casts.between(DType.Whole(64), dtype, isDeclared = true).get
      val back = Casts.between(dtype, DType.Whole(64), isDeclared = true).get
      val cast =
        try Some(there(number))
        catch { case _: Misfit => None }
      for (value <- cast) assertEquals(back(value), number: Any, dtype.name)
    }
  }

  test("floats are spelt as Arrow spells them") {
    val spelt = Seq(3.0, -0.0, 0.25, 1e-7, 1234567890.0, 1.5e10, Double.NegativeInfinity).map(Floats.text(_, 64))
    assertEquals(spelt, Seq("3", "-0", "0.25", "1e-7", "1234567890", "1.5e+10", "-inf"))
  }

  test("text is never a count since 1970, and a number is") {
    val seconds = Some(Feature.Value("timestamp[s, tz=UTC]"))
    intercept[Misfit](TextCasts.to(TimestampType, seconds, namesLabels = true)("2019"))
    intercept[Misfit](TextCasts.to(DateType, None, namesLabels = true)("2019"))
    assertEquals(TextCasts.number(TimestampType, seconds, namesLabels = true)("2019"), 2019000000L: Any)
  }

  test("digits without end are refused before any arithmetic") {
    for (digits <- Seq("1" * 2000000, "1e999999999", "1e-999999999"))
      intercept[Misfit](TextCasts.number(LongType, None, namesLabels = true)(digits))
  }
}
