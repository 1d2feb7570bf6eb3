package io.github.sparkhf

import java.lang.management.ManagementFactory

import scala.reflect.ClassTag
import scala.util.Random

import com.sun.management.ThreadMXBean

/** Feeds a parser mutations of valid texts. It must accept or refuse each, and do little work on any. */
object Fuzz extends munit.Assertions {
  private val Rounds = sys.env.get("SPARK_HF_FUZZ_ROUNDS").fold(1500)(_.toInt)

  /** Allocation stands in for time, which a busy machine would disturb. */
  private val MaxAllocatedBytes = 64L << 20

  private val Pieces = Vector("0", "-1", "2147483648", "99999999999999999999", "1e400", ".5", "null", "None", "true") ++
    Vector("[]", "{}", "''", "[[1]]", "**", "..", "\n", " ", "\u0000", "\u00e9", "\ud83d") ++
    "[](){}<>,:;'\"\\/*?!^$%&#@+-_.|=".map(_.toString)
  private val Token = "(?s)\\w+|.".r
  private val threads = ManagementFactory.getThreadMXBean.asInstanceOf[ThreadMXBean]

  /** @tparam Refusal the only exception that `parse` may throw */
  def apply[Refusal <: Exception: ClassTag](samples: String*)(parse: String => Any): Unit = {
    samples.foreach(parse)
    val random = new Random(samples.hashCode)
    val vocabulary = samples.flatMap(Token.findAllIn).distinct.toVector
    val refused = (1 to Rounds).count { _ =>
      val tokens = Token.findAllIn(samples(random.nextInt(samples.size))).toVector
      val text = (0 to random.nextInt(3)).foldLeft(tokens)((some, _) => mutated(some, vocabulary, random)).mkString
      val before = allocated
      val isRefused =
        try { parse(text); false }
        catch {
          case _: Refusal => true
          case crash @ (_: Exception | _: StackOverflowError) => fail(s"${text.take(2000)} gave $crash", crash)
        }
      assert(allocated - before < MaxAllocatedBytes, s"${text.take(2000)} took ${allocated - before} bytes")
      isRefused
    }
    assert(refused > 0 && refused < Rounds, s"$refused of $Rounds were refused")
  }

  private def mutated(tokens: Vector[String], vocabulary: Vector[String], random: Random): Vector[String] = {
    val at = random.nextInt(tokens.size + 1)
    def any(words: Vector[String]) = Seq(words(random.nextInt(words.size)))
    random.nextInt(20) match {
      case 0 => tokens.patch(at, Seq(tokens.slice(at, at + 1 + random.nextInt(6)).mkString.take(30) * 1000), 0)
      case 1 | 2 | 3 => tokens.patch(at, Nil, 1 + random.nextInt(4))
      case 4 | 5 | 6 => tokens.patch(at, any(Pieces), 0)
      case n => tokens.patch(at, any(if (n % 2 == 0) Pieces else vocabulary), 1)
    }
  }

  private def allocated: Long = threads.getThreadAllocatedBytes(Thread.currentThread.getId)
}
