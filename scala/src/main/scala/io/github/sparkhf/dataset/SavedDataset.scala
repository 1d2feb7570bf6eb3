package io.github.sparkhf.dataset

import java.io.IOException
import java.nio.charset.StandardCharsets.UTF_8

import com.fasterxml.jackson.databind.JsonNode

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.errors.DecodeErrors
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.Snapshot

/** Folders that `save_to_disk` wrote. Their own lists of splits and files decide, as they do in `load_from_disk`. */
private[dataset] object SavedDataset {
  private val SplitList = "dataset_dict.json"
  private val FileList = "state.json"
  private val MaxListBytes = 16 << 20

  private def isState(file: DataFile): Boolean = file.name == FileList

  /** The patterns of each split, relative to the folder `base`, if all its data are those of one saved dataset. */
  def splits(snapshot: Snapshot, base: String, files: Seq[DataFile]): Option[SplitPatterns.Splits] = {
    val arrowFolders = files.filter(isArrow).map(folderOf).toSet
    val lists = files.filter(file => file.name == SplitList || isState(file) && arrowFolders(folderOf(file)))
    def holdsAllData(list: DataFile): Boolean =
      files.forall(file => file.path.startsWith(folderOf(list)) || !DataFormat.isData(file.name, anyCase = false))
    def pattern(folder: String) = Seq(Glob.escape(folder) + "*")

    if (arrowFolders.isEmpty) None
    else
      lists.sortBy(list => (folderOf(list).length, list.name)).headOption.filter(holdsAllData).flatMap { list =>
        val folder = folderOf(list).stripPrefix(base).stripPrefix("/")
        if (list.name == SplitList)
          entries(snapshot, list, "splits").map(_.map(_.asText).map(name => name -> pattern(s"$folder$name/")))
        // A folder that is one split of several has its name from the usual rules.
        else if (folder.isEmpty) entries(snapshot, list, "_data_files").map(_ => Seq("train" -> pattern(folder)))
        else None
      }
  }

  /** Of the files in a folder with a state, only those that it names, in its order. Other folders keep all theirs. */
  def dataFiles(snapshot: Snapshot, files: Seq[DataFile]): Seq[DataFile] = {
    val byFolder = files.groupBy(folderOf)
    if (!files.exists(isState)) files
    else
      files.map(folderOf).distinct.flatMap { folder =>
        val (states, others) = byFolder(folder).partition(isState)
        val present = others.map(file => file.name -> file).toMap
        val named = if (others.exists(isArrow)) states.flatMap(entries(snapshot, _, "_data_files")).headOption else None
        named match {
          case None => others
          case Some(listed) =>
            listed.map(_.path("filename").asText).map { name =>
              present.getOrElse(name, throw DatasetErrors.savedFileNotFound(snapshot.name, states.head.path, name))
            }
        }
      }
  }

  /** Nothing if the file lacks the list, since it is then not one of `save_to_disk`. */
  private def entries(snapshot: Snapshot, list: DataFile, key: String): Option[Seq[JsonNode]] =
    DecodeErrors.reported(list.path, snapshot.name, "JSON") {
      if (list.size > MaxListBytes) throw new IOException(s"it is past the limit of ${MaxListBytes >> 20} MiB")
      Json.parse(new String(snapshot.readAll(list), UTF_8)).field(key).filter(_.isArray).map(_.items)
    }

  private def isArrow(file: DataFile): Boolean = file.name.endsWith(".arrow")

  /** With its last slash, or empty for the root. */
  private def folderOf(file: DataFile): String = file.path.dropRight(file.name.length)
}
