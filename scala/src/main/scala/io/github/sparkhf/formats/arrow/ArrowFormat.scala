package io.github.sparkhf.formats.arrow

import java.io.ByteArrayInputStream

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.formats.api._
import io.github.sparkhf.formats.columns.TargetSchema
import io.github.sparkhf.prefetch._
import io.github.sparkhf.store.DataFile

/** Arrow streams, as `save_to_disk` writes them, and Arrow files with a footer. */
object ArrowFormat extends Format {
  override val options: Seq[String] = Seq(StoredSchemas.MergeOption)

  override def open(context: FormatContext): FormatReader = new ArrowReader(context)

  /** Some columns of a stream in memory, whose features gave the schema. A row is valid until the next is taken. */
  def rows(stream: Array[Byte], schema: StructType, columns: StructType): Iterator[InternalRow] = {
    val in = new ByteArrayInputStream(stream)
    val contents = new Contents(BatchReader.readSchema(in), hasFooter = false, Seq(in))
    val target = TargetSchema(schema, isDeclared = true, isUsers = false)
    val decoder = new ArrowDecoder(columns, target, expectsFooter = false, isSparse = false)
    val part: BatchedPart = () => decoder.decode(contents, "the dataset")
    part.rows()
  }
}

private final class ArrowReader(context: FormatContext) extends FormatReader {
  import ArrowReader.Sample

  private val schemas = new StoredSchemas(context, file => Some(sampleOf(file).schema.sparkType))
  private val firstFile = context.splits.head.files.head
  private val sample = sampleOf(firstFile)
  private val target = schemas.target(sample.schema.sparkType, sample.schema.embedded)

  override val schema: StructType = target.schema

  override def isSplittable(file: DataFile): Boolean = sample.hasFooter

  override def isColumnar: Boolean = true

  override def prunesStructs: Boolean = true

  override def decoder(request: ScanRequest): Decoder = {
    val wanted = new Fillers(sample.schema, request.columns, target, firstFile.path).wanted
    val (needed, skipped) = sample.firstBatchBytes.partition { case (field, _) => wanted(field) }
    val isSparse = skipped.values.sum >= math.max(SparseStream.WorthSkippingBytes, 4 * needed.values.sum)
    new ArrowDecoder(request.columns, target, sample.hasFooter, isSparse)
  }

  private def sampleOf(file: DataFile): Sample = DecodeErrors.reported(file.path, context.snapshot.name, "arrow") {
    PartInput.using(context.snapshot.source) { input =>
      val whole = ByteRange(0, file.size)
      val contents = Contents.read(FilePart(file, "", 0, file.size), input, new SparseStream(input, file, whole)) {
        _.map(new SparseStream(input, file, _))
      }
      val firstArrays = contents.batches(_ => false).take(1).toList.flatMap(_.arrays)
      val firstBatchBytes = firstArrays.map { case (field, array) => field -> array.storedBytes }.toMap
      Sample(contents.schema, contents.hasFooter, firstBatchBytes)
    }
  }
}

private object ArrowReader {
  private final case class Sample(schema: ArrowSchema, hasFooter: Boolean, firstBatchBytes: Map[ArrowField, Long])
}
