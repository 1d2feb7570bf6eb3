package io.github.sparkhf.formats.webdataset

import java.io.ByteArrayInputStream
import java.io.ByteArrayOutputStream
import java.io.IOException
import java.io.InputStream
import java.math.BigInteger
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import java.util.Locale

import scala.util.control.NonFatal

import org.apache.commons.io.IOUtils
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.archive.Compression
import io.github.sparkhf.dataset.DataFormat
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.MediaErrors
import io.github.sparkhf.errors.PastLimit
import io.github.sparkhf.formats.json.JsonDocuments
import io.github.sparkhf.formats.parsing.SeenTypes.MaxNumberLength
import io.github.sparkhf.formats.parsing.TextSchema
import io.github.sparkhf.prefetch.Streams
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/** What the members of a sample mean, which the last extension of their column's name tells. */
private object Members {
  private val Texts = Set("txt", "text", "transcript")
  private val Integers = Set("cls", "cls2", "index", "inx", "id")
  private val Documents = Set("json", "jsn")
  private val MaxSampledDocuments = 10000
  private val MaxUnpackedBytes = Streams.MaxBytes / 4

  private val Media: Map[String, Feature] = {
    val folders = DataFormat.MediaExtensions
    val containers = "3gp 3g2 asf flv m4v mpg webm f4v wmv wma ogm mxf nut".split(' ')
    Seq(
      "Image" -> (folders("imagefolder") + "h5" + "hdf"),
      "Audio" -> (folders("audiofolder") -- containers),
      "Video" -> folders("videofolder"),
      "Mesh" -> (folders("meshfolder") - "gltf")
    ).flatMap { case (kind, extensions) => extensions.map(_ -> Feature.Named(kind)) }.toMap
  }

  /** The sample's key and the column, unless the member is not part of any sample. */
  def keyAndColumn(path: String): Option[(String, String)] = {
    val nameStart = path.lastIndexOf('/') + 1
    val dot = path.indexOf('.', nameStart)
    if (dot <= nameStart || path.startsWith("__", nameStart)) None else Some(path.take(dot) -> path.drop(dot + 1))
  }

  /** Whether the column's values are its members' bytes just as they are stored. */
  def isVerbatim(column: String): Boolean = !isPacked(column) && !isDecoded(column)

  def isDocument(column: String): Boolean = Documents(extension(column))

  /** Whether the column's type depends on another member, after so many. */
  def needsSample(column: String, seen: Int): Boolean =
    if (isDocument(column)) seen < MaxSampledDocuments else seen == 0 && extension(column).matches("np[yz]")

  /**
   * @param contents
   *   of some members, unpacked, which only documents and arrays need
   * @param isPartial
   *   whether other members may have a value where these have none
   */
  def featureOf(column: String, contents: Seq[Array[Byte]], isPartial: Boolean): Feature = extension(column) match {
    case text if Texts(text) => Feature.Value("string")
    case integer if Integers(integer) => Feature.Value("int64")
    case document if Documents(document) => JsonDocuments.featureOf(contents, isPartial)
    case "npy" => new Npy(contents.head).feature
    case "npz" => Features(Npy.archive(contents.head).map { case (name, npy) => name -> npy.feature })
    case media if Media.contains(media) && !isPacked(column) => Media(media)
    case _ => Feature.Value("binary")
  }

  /** Whether a column of the type holds bytes, alone or as media. */
  def holdsBytes(column: String, dataType: DataType): Boolean =
    dataType == BinaryType || !isDecoded(column) && FeatureTypes.fits(Feature.Named("Image"), dataType)

  /** Makes the value of a column that does not hold bytes. */
  def decoder(schema: TextSchema, column: String): Array[Byte] => Any = {
    lazy val document = JsonDocuments.reader(schema, column, problem => throw new IOException(problem))
    (extension(column), schema.fields(column).dataType) match {
      case (kind, _) if Documents(kind) => document
      case (kind, _) if Integers(kind) =>
        bytes => {
          val digits = new String(bytes, UTF_8).trim
          if (digits.length > MaxNumberLength)
            throw new IOException(s"a text of ${digits.length} characters is no integer")
          document(new BigInteger(digits).toString.getBytes(UTF_8))
        }
      case ("npy", dataType) => new Npy(_).value(dataType)
      case ("npz", struct: StructType) =>
        bytes => {
          val arrays = Npy.archive(bytes).toMap
          for (extra <- (arrays.keySet -- struct.fieldNames).headOption if !schema.dropsOthers)
            throw new IOException(schema.unknownColumn(s"$column.$extra"))
          new GenericInternalRow(struct.fields.map(f => arrays.get(f.name).map(_.value(f.dataType)).orNull))
        }
      case (_, StringType) =>
        bytes => {
          UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes))
          UTF8String.fromBytes(bytes)
        }
      case (_, other) =>
        throw MediaErrors.wrongMemberType(column, other.simpleString)
    }
  }

  def unpacked(column: String, stored: Array[Byte]): Array[Byte] =
    if (!isPacked(column)) stored
    else {
      val content = Compression.open(new ByteArrayInputStream(stored), column)
      try readAll(content)
      finally content.close()
    }

  def readAll(in: InputStream): Array[Byte] = {
    val content = new ByteArrayOutputStream
    if (IOUtils.copyLarge(in, content, 0, MaxUnpackedBytes + 1) > MaxUnpackedBytes)
      throw new PastLimit(s"it unpacks to more than the limit of ${MaxUnpackedBytes >> 20} MiB")
    content.toByteArray
  }

  /** Says which member a failure is about. */
  def naming[A](path: String)(decode: => A): A =
    try decode
    catch {
      case known: HuggingFaceException => throw known
      case NonFatal(failure) => throw new IOException(s"in its member '$path', ${failure.getMessage}", failure)
    }

  private def isPacked(column: String): Boolean = Compression.hasExtension(column)

  private def isDecoded(column: String): Boolean = {
    val kind = extension(column)
    Texts(kind) || Integers(kind) || Documents(kind) || kind == "npy" || kind == "npz"
  }

  private def extension(column: String): String =
    column.toLowerCase(Locale.ROOT).split('.').dropRight(if (isPacked(column)) 1 else 0).lastOption.getOrElse("")
}
