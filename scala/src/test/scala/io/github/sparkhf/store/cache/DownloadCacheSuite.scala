package io.github.sparkhf.store.cache

import java.io.File
import java.io.IOException
import java.nio.file.Files
import java.util.concurrent.ConcurrentLinkedQueue
import java.util.concurrent.CountDownLatch

import scala.util.Random

import org.apache.commons.io.FileUtils
import org.apache.spark.SparkConf

import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.UsageException
import io.github.sparkhf.hub.http.Traffic

class DownloadCacheSuite extends munit.FunSuite {
  private val Size = 1000000
  private val Block = Size / 10
  private val content = new Array[Byte](Size)
  new Random(0).nextBytes(content)

  private val root = Files.createTempDirectory("cache").toFile

  override def afterAll(): Unit = FileUtils.deleteDirectory(root)

  private class Setup(maxBytes: Long = Size, heapBytes: Long = 1L << 30, keyBits: Option[Int] = None) {
    val place = new File(Files.createTempDirectory(root.toPath, "spark").toFile, "0a/cache")
    val downloads = new ConcurrentLinkedQueue[Span]()

    def free: Long = 1L << 40

    def beforeWrite(): Unit = ()

    private val folder = new CacheFolder(place, keyBits) {
      override def freeBytes: Long = free

      override def write(number: Long, bytes: Array[Byte], start: Int, length: Int): Unit = {
        beforeWrite()
        super.write(number, bytes, start, length)
      }
    }
    val cache = new DownloadCache(folder, maxBytes, heapBytes)

    def read(start: Int, end: Int, key: String = "a", traffic: Traffic = new Traffic): Array[Byte] = {
      val bytes = cache.read(key, Span(start, end), maxRequests = 4, traffic) { gap =>
        downloads.add(gap)
        content.slice(gap.start.toInt, gap.end.toInt)
      }
      assert(java.util.Arrays.equals(bytes, content.slice(start, end)), s"wrong bytes from $start to $end")
      bytes
    }

    /** How many blocks a pass over the whole file downloads. */
    def pass(stage: Int, key: String = "a"): Int = {
      downloads.clear()
      for (start <- 0 until Size by Block) read(start, start + Block, key, new Traffic(Some(stage)))
      downloads.size
    }

    def files: Seq[File] = {
      cache.awaitWrites()
      Option(place.listFiles).toSeq.flatten
    }
  }

  for (keyBits <- Seq(None, Some(128), Some(256)))
    test(s"random ranges are right, and every byte is downloaded or served from the cache, with a key of $keyBits") {
      new Setup(keyBits = keyBits) {
        val random = new Random(1)
        val traffic = new Traffic
        var asked = 0L
        for (_ <- 1 to 200) {
          val start = random.nextInt(Size)
          val end = math.min(Size, start + 1 + random.nextInt(1 << random.nextInt(19)))
          read(start, end, traffic = traffic)
          asked += end - start
          if (random.nextBoolean()) cache.awaitWrites()
        }
        assertEquals(downloads.toArray(Array.empty[Span]).map(_.length).sum + traffic.cachedBytes.sum, asked)
        pass(1)
        assertEquals(files.map(_.length).sum, Size.toLong)
        assertEquals(pass(2), 0)
        val isPlain = files.filter(_.length > 100).map { file =>
          new String(content, "ISO-8859-1").contains(
            new String(Files.readAllBytes(file.toPath), "ISO-8859-1").take(100)
          )
        }
        assertEquals(isPlain.toSet, Set(keyBits.isEmpty))
      }
    }

  test("only the gaps are downloaded, unless they would take many requests") {
    new Setup {
      for (start <- 100 to 900 by 100) read(start, start + 10)
      downloads.clear()
      read(50, 205)
      assertEquals(downloads.toArray.toSet, Set[AnyRef](Span(50, 100), Span(110, 200)))
      downloads.clear()
      read(0, 905)
      assertEquals(downloads.toArray.toSeq, Seq[AnyRef](Span(0, 900)))
    }
  }

  test("threads that evict each other's ranges get the right bytes, and the limit holds") {
    new Setup(maxBytes = Size / 4) {
      new Background("test", 8).map(1 to 8) { seed =>
        val random = new Random(seed)
        for (_ <- 1 to 200) {
          val start = random.nextInt(Size - Block)
          read(start, start + 1 + random.nextInt(Block))
        }
      }
      assertEquals(files.map(_.length).sum, cache.held("a", Span(0, Size)))
      assert(files.map(_.length).sum <= Size / 4)
    }
  }

  test("a pass over more than fits stops writing and leaves the next its start, until other data needs the room") {
    new Setup(maxBytes = 4 * Block) {
      pass(1)
      val kept = files.toSet
      assertEquals(kept.size, 4)
      assertEquals(pass(2), 6)
      assertEquals(files.toSet, kept)
      pass(3, "b")
      assertEquals(pass(4, "b"), 6)
      assertEquals(files.toSet.intersect(kept), Set.empty[File])
    }
  }

  test("it takes a quarter of the free disk, and gives back what the disk has lost") {
    new Setup {
      var disk = 20L * Block
      override def free: Long = disk - files.map(_.length).sum
      pass(1)
      assertEquals(files.size, 5)
      disk = 8L * Block
      pass(2)
      assertEquals(files.size, 2)
    }
  }

  test("a stalled disk holds up no read, and only a little waits for it") {
    val stalled = new CountDownLatch(1)
    new Setup(heapBytes = 16L * 3 * Block) {
      override def beforeWrite(): Unit = stalled.await()
      try assertEquals((pass(1), pass(2)), (10, 7))
      finally stalled.countDown()
      assertEquals(files.size, 3)
    }
  }

  test("a full disk costs only downloads") {
    new Setup {
      override def beforeWrite(): Unit = throw new IOException("No space left on device")
      pass(1)
      assertEquals(files, Nil)
      assertEquals(pass(2), 10)
    }
  }

  test("files that were deleted, cut or changed are downloaded again, and then kept again") {
    new Setup {
      pass(1)
      val stored = files
      stored(0).delete()
      Files.write(stored(1).toPath, Files.readAllBytes(stored(1).toPath).take(70000))
      Files.write(stored(2).toPath, new Array[Byte](Block))
      assertEquals(pass(2), 3)
      cache.awaitWrites()
      FileUtils.deleteDirectory(place.getParentFile)
      assertEquals(pass(3), 10)
      assertEquals(files.size, 10)
      assertEquals(pass(4), 0)
    }
  }

  test("a reader that changes its array before it is written changes no later read") {
    val changed = new CountDownLatch(1)
    new Setup {
      override def beforeWrite(): Unit = changed.await()
      java.util.Arrays.fill(read(0, Block), 0.toByte)
      changed.countDown()
      assertEquals(pass(1), 10)
    }
  }

  test("nothing is written once it is closed") {
    new Setup {
      cache.close()
      pass(1)
      assertEquals(files, Nil)
    }
  }

  test("the size is a setting") {
    def size(settings: (String, String)*) = LocalCache.maxBytes(new SparkConf(false).setAll(settings))
    assertEquals(size(), 10L << 30)
    assertEquals(size("spark.huggingface.cache.maxSize" -> "500m"), 500L << 20)
    assertEquals(size("spark.kubernetes.local.dirs.tmpfs" -> "true"), 0L)
    for (bad <- Seq("lots", "-1", "1.5g", ""))
      assert(intercept[UsageException](size("spark.huggingface.cache.maxSize" -> bad)).getMessage.contains("such as"))
  }

  test("a partition prefers the live executor that has most of it, but none is given much over its share") {
    val holders = new Holders
    holders.note(Holding("one", "a", Span(0, 800), 800))
    holders.note(Holding("two", "a", Span(0, 100), 10))
    holders.note(Holding.parse(Holding("gone", "b", Span(0, 100), 100).text))
    val partitions = (0 until 800 by 100).map(start => Seq("a" -> Span(start, start + 100))) :+ Seq("b" -> Span(0, 100))

    val chosen = holders.choose(partitions, Set("one", "two", "three"), cores = 3)

    assertEquals(chosen, Vector.fill(5)(Option("one")) ++ Vector.fill(4)(None))
  }
}
