package io.github.sparkhf

import java.io.BufferedOutputStream
import java.io.FileNotFoundException
import java.net.URI
import java.util.EnumSet

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs._
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.hadoop.util.Progressable

import io.github.sparkhf.compat.CallStack
import io.github.sparkhf.compat.FileScans
import io.github.sparkhf.compat.SupportedVersions
import io.github.sparkhf.errors.FileSystemErrors
import io.github.sparkhf.errors.FileSystemErrors.asHadoop
import io.github.sparkhf.filesystem.HubPath.notFound
import io.github.sparkhf.filesystem._

/**
 * `hf://datasets/user/name[@revision]/path` and `hf://buckets/user/name/path` as a Hadoop file system. Buckets can also
 * be written. The Python package turns it on; other programs start Spark with
 *
 * {{{
 * --conf spark.hadoop.fs.hf.impl=io.github.sparkhf.HuggingFaceFileSystem
 * }}}
 */
final class HuggingFaceFileSystem extends FileSystem {
  import HuggingFaceFileSystem._

  private var root: URI = _
  private var workingDirectory: Path = _

  /** Nothing in an instance that Hadoop's cache hands to every session. */
  private var ownCaller: Option[Caller] = _

  override def initialize(uri: URI, conf: Configuration): Unit = {
    SupportedVersions.check()
    super.initialize(uri, conf)
    setConf(conf)
    root = new URI(HubPath.Scheme, uri.getAuthority, if (uri.getAuthority == null) "/" else null, null, null)
    workingDirectory = new Path(HubPath.Scheme, uri.getAuthority, "/")
    val isCached = !conf.getBoolean(Registration.NoCacheSetting, false)
    if (isCached) Registration.avoidCache(conf)
    // Such an instance lists with other views than this one, which must therefore not reach the tasks.
    val found = asHadoop(CallerLookup(uri, if (isCached) new Configuration(conf) else conf))
    ownCaller = if (isCached) None else Some(found)
  }

  override def getScheme: String = "hf"

  override def getUri: URI = root

  override def getWorkingDirectory: Path = workingDirectory

  override def setWorkingDirectory(folder: Path): Unit = workingDirectory = makeQualified(folder)

  /** No delegation tokens. */
  override def getCanonicalServiceName: String = null

  override def getDefaultBlockSize(path: Path): Long = BlockBytes

  override def getFileStatus(path: Path): FileStatus =
    if (HubPath.isAboveStores(makeQualified(path).toUri)) new FileStatus(0, true, 1, BlockBytes, 0, makeQualified(path))
    else {
      val (at, caller) = (locate(path), callerFor(path))
      caller.status(at) match {
        case Some(entry) => statusOf(caller, at, entry)
        case None if asksIfStreamOutput(path) => new FileStatus(0, false, 1, BlockBytes, 0, makeQualified(path))
        case None => throw notFound(at)
      }
    }

  /**
   * A load first asks whether its path is a folder, to look in it for a stream's log. If the path is a glob, Spark 4
   * prints the stack trace of "not found" and goes on as for a file.
   */
  private def asksIfStreamOutput(path: Path): Boolean =
    path.getName != "_spark_metadata" && new CallStack().looksForSinkLog

  override def listStatus(path: Path): Array[FileStatus] = {
    val (at, caller) = (locate(path), callerFor(path))
    caller.list(at).getOrElse(throw notFound(at)).map(statusOf(caller, at, _): FileStatus).toArray
  }

  override def listFiles(path: Path, recursive: Boolean): RemoteIterator[LocatedFileStatus] =
    if (!recursive) super.listFiles(path, recursive)
    else {
      val (at, caller) = (locate(path), callerFor(path))
      val entries = caller.within(at)
      if (entries.isEmpty) throw notFound(at)
      val files = entries.iterator.filter(_.file.nonEmpty)
      new RemoteIterator[LocatedFileStatus] {
        override def hasNext: Boolean = files.hasNext
        override def next(): LocatedFileStatus = statusOf(caller, at, files.next())
      }
    }

  override def globStatus(pattern: Path): Array[FileStatus] = globStatus(pattern, _ => true)

  override def globStatus(pattern: Path, filter: PathFilter): Array[FileStatus] = {
    val caller = callerFor(pattern)
    asHadoop(Globs.find(caller, makeQualified(pattern))).map { found =>
      val statuses = found.map { case (at, entry) => statusOf(caller, at, entry): FileStatus }
      statuses.filter(status => filter.accept(status.getPath)).distinct.sortBy(_.getPath.toString).toArray
    }.orNull
  }

  override def getFileBlockLocations(file: FileStatus, start: Long, length: Long): Array[BlockLocation] =
    if (file == null) null else blocksOf(file.getLen)

  override def open(path: Path, bufferSize: Int): FSDataInputStream = {
    val (at, caller) = (locate(path), callerFor(path))
    val readable = caller.readable(at).getOrElse(throw new FileNotFoundException(s"No such file: $at"))
    val split = FileScans.currentSplit(makeQualified(path).toUri.toString)
    val lastBytes = ReadAhead.open(caller, split, readable)
    new FSDataInputStream(new HubInputStream(readable, lastBytes, split, statistics))
  }

  override def create(
      path: Path,
      permission: FsPermission,
      overwrite: Boolean,
      bufferSize: Int,
      replication: Short,
      blockSize: Long,
      progress: Progressable
  ): FSDataOutputStream = {
    val stream = new HubOutputStream(callerFor(path), locate(path), overwrite)
    new FSDataOutputStream(new BufferedOutputStream(stream, WriteBufferBytes), statistics)
  }

  override def createNonRecursive(
      path: Path,
      permission: FsPermission,
      flags: EnumSet[CreateFlag],
      bufferSize: Int,
      replication: Short,
      blockSize: Long,
      progress: Progressable
  ): FSDataOutputStream = {
    if (flags.contains(CreateFlag.APPEND)) refuseAppend(path)
    if (!getFileStatus(path.getParent).isDirectory)
      throw new ParentNotDirectoryException(s"${path.getParent} is a file")
    create(path, permission, flags.contains(CreateFlag.OVERWRITE), bufferSize, replication, blockSize, progress)
  }

  override def append(path: Path, bufferSize: Int, progress: Progressable): FSDataOutputStream = refuseAppend(path)

  override def mkdirs(path: Path, permission: FsPermission): Boolean = {
    callerFor(path).mkdirs(locate(path))
    true
  }

  override def delete(path: Path, recursive: Boolean): Boolean = callerFor(path).delete(locate(path), recursive)

  override def rename(from: Path, to: Path): Boolean = callerFor(from).rename(locate(from), locate(to))

  private def callerFor(path: Path): Caller = ownCaller.getOrElse {
    val unknown = new Configuration(false)
    // The cache outlives a SparkContext, so the running one may not avoid it yet.
    Registration.avoidCache(unknown)
    path match {
      case listed: ListedPath => unknown.set(CallerLookup.ViewSetting, listed.view)
      case _ =>
    }
    asHadoop(CallerLookup(makeQualified(path).toUri, unknown))
  }

  private def locate(path: Path): HubPath = asHadoop(HubPath(path.makeQualified(root, workingDirectory).toUri))

  private def refuseAppend(path: Path): Nothing = asHadoop(throw FileSystemErrors.cannotAppend(path.toString))
}

private object HuggingFaceFileSystem {
  private val BlockBytes = 128L << 20
  private val WriteBufferBytes = 64 << 10

  /** On no host, so that Spark does not wait for one. */
  private def blocksOf(size: Long): Array[BlockLocation] =
    if (size == 0) Array.empty else Array(new BlockLocation(Array.empty[String], Array.empty[String], 0, size))

  private def statusOf(caller: Caller, at: HubPath, entry: Entry): LocatedFileStatus = {
    val size = entry.file.map(_.size).getOrElse(0L)
    val path = caller.view match {
      case Some(view) if caller.role.listsForRdd => new ListedPath(at.at(entry.path), view)
      case _ => at.at(entry.path)
    }
    new LocatedFileStatus(new FileStatus(size, entry.file.isEmpty, 1, BlockBytes, entry.modified, path), blocksOf(size))
  }
}
