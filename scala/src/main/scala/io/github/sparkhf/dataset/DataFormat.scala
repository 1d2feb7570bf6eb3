package io.github.sparkhf.dataset

import java.util.Locale

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.TextNode

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.store.DataFile

/**
 * @param name
 *   the module that `datasets` would load the files with: `parquet`, `json`, `csv`, `imagefolder`...
 * @param defaults
 *   the options that the extension implies, such as the tab of `.tsv`
 */
final case class DataFormat(name: String, defaults: Map[String, JsonNode] = Map.empty) {

  /** Whether each file is one value, described by its folder or by a metadata file. */
  def isMediaFolder: Boolean = DataFormat.MediaExtensions.contains(name)
}

/** Tells formats from file names. */
object DataFormat {
  val MetadataFileNames: Seq[String] = Seq("metadata.csv", "metadata.jsonl", "metadata.parquet")

  private def words(text: String): Seq[String] = text.split(' ').toVector

  /** What each media folder takes. An extension in several lists selects the last. */
  private val MediaLists = Seq(
    "pdb" -> words("pdb ent"),
    "mmcif" -> words("cif mmcif"),
    "imagefolder" -> words(
      "blp bmp dib bufr cur pcx dcx dds ps eps fit fits fli flc ftc ftu gbr gif grib png apng jp2 j2k jpc jpf jpx " +
        "j2c icns ico im iim tif tiff jfif jpe jpg jpeg mpg mpeg msp pcd pxr pbm pgm ppm pnm psd bw rgb rgba sgi " +
        "ras tga icb vda vst webp wmf emf xbm xpm"
    ),
    "audiofolder" -> words(
      "aiff au avr caf flac htk svx mat4 mat5 mpc2k ogg paf pvf raw rf64 sd2 sds ircam voc w64 wav nist wavex wve " +
        "xi mp3 opus 3gp 3g2 avi asf flv mp4 mov m4v mkv mpg webm f4v wmv wma ogm mxf nut"
    ),
    "videofolder" -> words("mkv mp4 avi mpeg mov"),
    "meshfolder" -> words("glb gltf ply stl"),
    "pdffolder" -> words("pdf"),
    "niftifolder" -> words("nii")
  )

  val MediaExtensions: Map[String, Set[String]] = MediaLists.map { case (name, list) => name -> list.toSet }.toMap

  private val ByExtension: Map[String, DataFormat] = {
    val tables = Seq(
      "csv" -> "csv",
      "json" -> "json jsonl ndjson",
      "parquet" -> "parquet geoparquet gpq",
      "arrow" -> "arrow",
      "text" -> "txt",
      "conll" -> "conll",
      "webdataset" -> "tar",
      "xml" -> "xml",
      "hdf5" -> "hdf5 h5",
      "eval" -> "eval",
      "lance" -> "lance",
      "tsfile" -> "tsfile",
      "vortex" -> "vortex",
      "fasta" -> "fa fasta fna ffn faa frn afa",
      "genbank" -> "gb gbk genbank",
      "fastq" -> "fq fastq"
    ).map { case (name, extensions) => name -> words(extensions) }
    (tables ++ MediaLists).flatMap { case (name, extensions) => extensions.map(_ -> DataFormat(name)) }.toMap ++ Map(
      "tsv" -> DataFormat("csv", Map("sep" -> new TextNode("\t"))),
      "conllu" -> DataFormat("conll", Map("comment_prefix" -> new TextNode("#")))
    )
  }

  private val Zip = "zip"
  private val HarborFileNames = Set("task.toml", "instruction.md")
  private val TieOrder = words("csv json jsonl arrow vortex lance parquet")
  private val ArchivesSampled = 10

  /** Whether the name has an extension of data. Unless `anyCase`, capitals count for media only, as in `datasets`. */
  def isData(name: String, anyCase: Boolean): Boolean =
    HarborFileNames(name) || suffixes(name).exists { suffix =>
      val known = lower(suffix)
      def isMediaInCapitals = ByExtension.get(known).exists(_.isMediaFolder) && !suffix.exists(_.isLower)
      (known == Zip || ByExtension.contains(known)) && (anyCase || suffix == known || isMediaInCapitals)
    }

  /** Whether a file of this name can be read as the format. An archive may hold anything. */
  def fits(format: DataFormat, name: String): Boolean =
    HarborFileNames(name) && format.name == "harbor" ||
      suffixes(name).map(lower).exists(suffix => suffix == Zip || ByExtension.get(suffix).exists(_.name == format.name))

  /** The format of the commonest extension. Metadata files only count when there is nothing else. */
  private[dataset] def of(files: Seq[DataFile], zipMembers: DataFile => Seq[String]): Option[DataFormat] =
    commonest(files.map(_.name), ByExtension.keySet + Zip) match {
      case Some(Zip) =>
        val archives = files.filter(file => lower(file.name).endsWith(".zip")).take(ArchivesSampled)
        val members = Background.driver.map(archives)(zipMembers).flatten
        commonest(members.map(baseName), ByExtension.keySet).map(ByExtension)
      case None if files.exists(file => HarborFileNames(file.name)) => Some(DataFormat("harbor"))
      case extension => extension.map(ByExtension)
    }

  private def commonest(names: Seq[String], known: Set[String]): Option[String] = {
    val (metadata, data) = names.partition(MetadataFileNames.contains)
    Seq(data, metadata).map(_.flatMap(suffixes).map(lower).filter(known)).find(_.nonEmpty).map { found =>
      val counts = found.groupBy(identity).map { case (extension, all) => extension -> all.size }
      counts.keys.maxBy(extension => (counts(extension), TieOrder.indexOf(extension), extension))
    }
  }

  private def suffixes(name: String): List[String] = name.split('.').toList.drop(1)

  private def lower(text: String): String = text.toLowerCase(Locale.ROOT)
}
