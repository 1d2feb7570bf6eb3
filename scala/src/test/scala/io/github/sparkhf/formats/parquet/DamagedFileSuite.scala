package io.github.sparkhf.formats.parquet

import java.nio.file.Files

import scala.util.Random
import scala.util.Try

import org.apache.commons.io.FileUtils
import org.apache.hadoop.fs.Path
import org.apache.parquet.column.ParquetProperties.WriterVersion
import org.apache.parquet.example.data.simple.SimpleGroup
import org.apache.parquet.hadoop.example.ExampleParquetWriter
import org.apache.parquet.hadoop.metadata.CompressionCodecName
import org.apache.parquet.schema.MessageTypeParser
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.filter.Condition
import io.github.sparkhf.formats.api.FilePart
import io.github.sparkhf.formats.api.ScanRequest
import io.github.sparkhf.formats.columns.TargetSchema
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.MemorySource

class DamagedFileSuite extends munit.FunSuite {
  private val stored = MessageTypeParser.parseMessageType(
    "message m { required int64 id; repeated group turn { optional binary text (UTF8); optional boolean flag; } }"
  )
  private val schema = StructType.fromDDL("id long, turn array<struct<text: string, flag: boolean>>")

  private def sample(version: WriterVersion, codec: CompressionCodecName): Array[Byte] = {
    val folder = Files.createTempDirectory("parquet")
    val builder = ExampleParquetWriter.builder(new Path(folder.resolve("file").toUri)).withType(stored)
    val writer = builder.withWriterVersion(version).withCompressionCodec(codec).withPageWriteChecksumEnabled(false)
    val file = writer.withPageSize(256).build()
    for (id <- 0 until 300) {
      val row = new SimpleGroup(stored).append("id", id.toLong)
      for (turn <- 0 until id % 4) row.addGroup("turn").append("text", s"text ${id / 9}").append("flag", turn == 1)
      file.write(row)
    }
    file.close()
    try Files.readAllBytes(folder.resolve("file"))
    finally FileUtils.deleteDirectory(folder.toFile)
  }

  private val copy = UnsafeProjection.create(schema)

  private def turnsIn(content: Array[Byte]): Int = {
    val source = new MemorySource(content)
    val request = ScanRequest(schema, Condition.Always, None, rowIndex = false)
    val decoder = new ParquetDecoder(request, TargetSchema(schema, false, false), 1024, 0, BadFiles("error"))
    PartInput.using(source) { input =>
      val rows = decoder.prepare(FilePart(source.file, "train", 0, source.file.size), input).rows()
      rows.map(copy(_).getArray(1).numElements()).sum
    }
  }

  test("damage anywhere ends in rows or an exception, never in a hang or an exhausted heap") {
    val random = new Random(4)
    for (
      version <- WriterVersion.values; codec <- Seq(CompressionCodecName.UNCOMPRESSED, CompressionCodecName.SNAPPY)
    ) {
      val content = sample(version, codec)
      assertEquals(turnsIn(content), 450)
      val outcomes = Seq.fill(300) {
        val damaged = content.clone()
        for (_ <- 0 to random.nextInt(3)) damaged(random.nextInt(damaged.length)) = random.nextInt().toByte
        Try(turnsIn(damaged))
      }
      assert(outcomes.count(_.isFailure) > 30)
    }
  }
}
