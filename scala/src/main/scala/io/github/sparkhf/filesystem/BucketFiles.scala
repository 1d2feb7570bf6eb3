package io.github.sparkhf.filesystem

import org.apache.hadoop.fs.FileAlreadyExistsException
import org.apache.hadoop.fs.ParentNotDirectoryException
import org.apache.hadoop.fs.PathIsNotEmptyDirectoryException

import io.github.sparkhf.common.Background
import io.github.sparkhf.common.PathParts.baseName
import io.github.sparkhf.common.PathParts.folderOf
import io.github.sparkhf.errors.FileSystemErrors
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.filesystem.BucketStore.Scan
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.store.DataFile

/** Hadoop's operations on a bucket as it is now, for one caller. It joins what is stored with what is [[Unpublished]]. */
private[filesystem] final class BucketFiles(store: BucketStore, role: Role) extends Files {
  private val unpublished = store.unpublished

  override def tree(path: String): FileTree = scan(path).visible.adding(inMemory(path))

  override def status(path: String): Option[Entry] = probe(path).status(path)

  override def readable(path: String): Option[ReadableFile] = areaOf(path).tree.file(path).flatMap(_.file) match {
    case Some(file) => Some(ReadableFile(store.sourceByHash, file))
    case None => probe(path).file(path).flatMap(_.file).map(ReadableFile(store.source, _))
  }

  /** Checks that a file may be created. The Hub cannot hold the name for it meanwhile. */
  def startFile(path: String, overwrite: Boolean): Uploader = {
    checkName(path)
    val uploader = store.uploader()
    // A committer creates only `_SUCCESS`, in the folder that it has just filled.
    if (!role.isCommitter) {
      val found = probe(path)
      refuseFileAbove(found, path)
      if (found.status(path).exists(_.file.isEmpty || !overwrite))
        throw new FileAlreadyExistsException(s"${address(path)} already exists")
    }
    uploader
  }

  def finishFile(path: String, content: StoredObject): Unit = {
    val file = DataFile(path, content.size, content.xetHash.mkString, content.xetHash)
    val entry = Entry(path, System.currentTimeMillis(), Some(file))
    if (isTemporary(path)) remember(entry) else publish(Seq(entry), areCopies = false)
  }

  def mkdirs(path: String): Unit = {
    checkName(path)
    store.uploader()
    for (output <- TemporaryPaths.outputOfJob(path) if role.isCommitter) {
      val job = unpublished.startJob(role.job, output)
      // The commit will need this, and fetches it again if it fails here.
      Background.driver.submit(job.stored(store.scan(output).visible))
    }
    // A stream makes a folder for each partition of its state, which is not worth two requests.
    val found = if (role.keepsCheckpoint) FileTree.Empty else probe(path)
    refuseFileAbove(found, path)
    if (found.file(path).nonEmpty) throw new FileAlreadyExistsException(s"${address(path)} is a file")
    if (found.status(path).isEmpty) keepFolder(path)
  }

  def delete(path: String, recursive: Boolean): Boolean = jobOf(path) match {
    case Some(job) if path == HubPath.join(job.output, TemporaryPaths.CommittersFolder) =>
      finish(job, path)
      true
    case _ =>
      val (stored, remembered) = (scan(path), inMemory(path))
      val entries = stored.visible.within(path) ++ remembered
      if (!recursive && entries.exists(_.path != path)) throw new PathIsNotEmptyDirectoryException(address(path))
      if (entries.nonEmpty || stored.stored.nonEmpty) remove(path, stored, remembered)
      entries.nonEmpty
  }

  /** Gives the content its new paths and then deletes the old ones, so a failure loses nothing. */
  def rename(from: String, to: String): Boolean = {
    val (stored, remembered) = (scanFileOrFolder(from), inMemory(from))
    val source = stored.visible.adding(remembered).status(from)
    if (from.isEmpty || source.isEmpty) false
    else if (from == to) source.get.file.nonEmpty
    else
      targetOf(from, to) match {
        case None => false
        case Some(target) if target == from => true
        case Some(target) =>
          def moved(entries: Seq[Entry]) = entries.map { entry =>
            val path = target + entry.path.drop(from.length)
            checkName(path)
            Entry(path, entry.modified, entry.file.map(_.copy(path = path)))
          }
          store.uploader()
          place(moved(stored.visible.within(from)), areCopies = true)
          place(moved(remembered), areCopies = false)
          remove(from, stored, remembered)
          true
      }
  }

  /** As on HDFS, a path is moved into a folder that exists, and replaces nothing. */
  private def targetOf(from: String, to: String): Option[String] =
    // A stream has already looked, unless it means to replace the file.
    if (TemporaryPaths.isOfStream(from)) Some(to)
    else {
      val found = probe(to)
      val target = if (found.status(to).exists(_.file.isEmpty)) HubPath.join(to, baseName(from)) else to
      val there = if (target == to) found else probe(target)
      val isTaken = there.status(target).nonEmpty || there.fileAbove(target).nonEmpty
      if (target != from && (isTaken || HubPath.isWithin(target, from))) None else Some(target)
    }

  /** Stores the entries, or remembers those that are not to be stored yet. */
  private def place(entries: Seq[Entry], areCopies: Boolean): Unit = {
    val (folders, files) = entries.partition(_.file.isEmpty)
    val (later, now) = files.partition { file =>
      isTemporary(file.path) || !areCopies && role.mayPostpone && jobOf(file.path).nonEmpty
    }
    folders.foreach(folder => keepFolder(folder.path))
    later.foreach(remember)
    publish(now, areCopies)
  }

  private def publish(files: Seq[Entry], areCopies: Boolean): Unit = if (files.nonEmpty) {
    store.add(files, areCopies)
    jobOf(files.head.path).foreach(_.noteStored(_.adding(files)))
    unpublished.forgetFoldersAbove(files)
  }

  /** A committer deletes its folder last. One request then names a thousand files, unless it is giving up. */
  private def finish(job: Area, folder: String): Unit = {
    val postponed = job.tree.within("").filter(entry => entry.file.nonEmpty && !isTemporary(entry.path))
    try if (role.mayPostpone) publish(postponed, areCopies = false)
    finally forget(job, postponed ++ job.tree.within(folder))
  }

  private def remove(path: String, stored: Scan, remembered: Seq[Entry]): Unit = {
    store.uploader()
    store.delete(stored.stored)
    if (stored.stored.nonEmpty) jobOf(path).foreach(_.noteStored(tree => tree.removing(tree.within(path))))
    // A folder outlives the last file that is deleted from it.
    val parent = folderOf(path)
    if (parent.nonEmpty && (isTemporary(parent) || !isTemporary(path))) keepFolder(parent)
    forget(unpublished.shared, remembered)
    forget(areaOf(path), remembered)
  }

  private def forget(area: Area, entries: Seq[Entry]): Unit = {
    area.update(_.removing(entries))
    unpublished.endIfEmpty(area)
  }

  private def remember(file: Entry): Unit = areaOf(file.path).update(_.adding(Seq(file)))

  private def keepFolder(path: String): Unit =
    (if (isTemporary(path)) areaOf(path) else unpublished.shared).update(_.adding(Seq(Entry.folder(path))))

  private def inMemory(path: String): Seq[Entry] =
    Seq(unpublished.shared, areaOf(path)).distinct.flatMap(_.tree.within(path))

  /** A tree that has the path if it exists, and any file above it. */
  private def probe(path: String): FileTree = {
    val remembered = Seq(areaOf(path), unpublished.shared).flatMap(_.tree.status(path)).take(1)
    // Only a login that the Hub accepts learns of the folders that others have made.
    if (isTemporary(path) || remembered.nonEmpty && (role.isCommitter || store.wasReached)) FileTree(remembered)
    else if (role.keepsCheckpoint && CheckpointPaths.isFile(path)) store.lookUp(path)
    else if (role.keepsCheckpoint && store.wasWrittenUnder(path)) FileTree(Seq(Entry.folder(path)))
    else listedByJob(path).getOrElse(unlessToBeCreated(FileTree.Empty)(store.probe(path))).adding(remembered)
  }

  private def scan(path: String): Scan =
    if (isTemporary(path)) Scan(FileTree.Empty, Nil)
    else listedByJob(path).map(scanOf(_, path)).getOrElse(store.scan(path))

  private def scanFileOrFolder(path: String): Scan = {
    val found = probe(path)
    if (found.file(path).nonEmpty && inMemory(path).isEmpty) scanOf(found, path) else scan(path)
  }

  private def scanOf(tree: FileTree, path: String): Scan = {
    val entries = tree.within(path)
    Scan(FileTree(entries), entries.filter(_.file.nonEmpty).map(_.path))
  }

  private def listedByJob(path: String): Option[FileTree] =
    jobOf(path).map(job => job.stored(store.scan(job.output).visible))

  /** Spark asks whether its output exists before it writes. Creating a bucket that is only hidden fails in its turn. */
  private def unlessToBeCreated[A](nothing: A)(call: => A): A =
    try call
    catch { case error: HubError if role.preparesWrite && error.status == 404 => nothing }

  private def jobOf(path: String): Option[Area] =
    if (role.isCommitter || isTemporary(path)) unpublished.jobAt(role.job, path) else None

  private def areaOf(path: String): Area = jobOf(path).getOrElse(unpublished.shared)

  private def isTemporary(path: String): Boolean = TemporaryPaths.isTemporary(path, role.isCommitter)

  private def refuseFileAbove(found: FileTree, path: String): Unit =
    for (file <- found.fileAbove(path)) throw new ParentNotDirectoryException(s"${address(file)} is a file")

  private def checkName(path: String): Unit =
    if (path.contains('\\') || path.contains(Char.MinValue) || (path + "/").contains("../"))
      throw FileSystemErrors.illegalName(address(path))

  private def address(path: String): String = s"hf://${store.name}/$path"
}
