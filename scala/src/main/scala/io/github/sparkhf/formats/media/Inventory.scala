package io.github.sparkhf.formats.media

import java.util.Locale

import io.github.sparkhf.archive.Zip
import io.github.sparkhf.archive.ZipListings
import io.github.sparkhf.archive.ZipMember
import io.github.sparkhf.common.Background
import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.dataset.DataFormat
import io.github.sparkhf.dataset.ResolvedSplit
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot

/** A file of the dataset, or a member of one of its archives, whose path is then `archive.zip/member`. */
private final case class Item(path: String, blob: Blob) {
  def name: String = baseName(path)

  /** With its last slash, or empty for the root. */
  def folder: String = path.dropRight(name.length)

  /** The name of the folder it lies in. The root of the dataset or of an archive has none. */
  def label: Option[String] = blob.member.map(_.path).getOrElse(path).split('/').init.lastOption

  /** What a metadata file may call it. */
  def paths: Seq[String] = path +: unpackedPath.toSeq

  /** A member of an archive also answers to its path as if it were unpacked. */
  def unpackedPath: Option[String] = blob.member.map(Item(blob.file).folder + _.path)

  /** `scan.nii.gz` counts as well as `scan.nii`. */
  def isMedia(format: String): Boolean =
    name.toLowerCase(Locale.ROOT).split('.').drop(1).takeRight(2).exists(DataFormat.MediaExtensions(format))
}

private object Item {
  def apply(file: DataFile): Item = Item(file.path, Blob.whole(file))

  def apply(archive: DataFile, member: ZipMember): Item =
    Item(s"${archive.path}/${member.path}", Blob(archive, member.range, Some(member)))
}

/** What a split of a media folder holds. Lives on the driver. */
private final class Inventory(snapshot: Snapshot, val split: ResolvedSplit, metadataNames: Seq[String]) {
  val archives: Seq[DataFile] = split.files.filter(file => Zip.isZip(file.name))

  val members: Seq[Item] = Background.driver.map(archives)(zip => ZipListings(snapshot, zip).map(Item(zip, _))).flatten

  private val items =
    (split.files ++ split.metadataFiles).filterNot(file => Zip.isZip(file.name)).map(Item(_)) ++ members

  val media: Seq[Item] = items.filter(_.isMedia(split.format.name))

  val metadata: Seq[Item] = items.filter(item => metadataNames.contains(item.name))

  /** Those outside every split that may describe this one's files. */
  val metadataAbove: Seq[Item] = split.metadataAbove.map(Item(_)).filter { item =>
    metadataNames.contains(item.name) && split.files.exists(_.path.startsWith(item.folder))
  }

  def looseFiles: Seq[DataFile] = media.filter(_.blob.member.isEmpty).map(_.blob.file)
}
