package io.github.sparkhf.filesystem

import io.github.sparkhf.compat.FileScans
import io.github.sparkhf.compat.RunningStage
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader

/**
 * What a file system is being used for.
 *
 * @param readsListedFiles
 *   whether it reads, in a task, what the driver has listed
 * @param readsFooters
 *   whether it reads, in a task, for the schema of a load that has just listed its files
 * @param job
 *   the id of the write that it serves, if Spark gives one
 * @param mayPostpone
 *   whether it is a committer that will delete its temporary folder after its last rename
 */
private[sparkhf] final case class Role(
    isInTask: Boolean = false,
    readsListedFiles: Boolean = false,
    readsFooters: Boolean = false,
    listsForRdd: Boolean = false,
    needsExactTimes: Boolean = false,
    preparesWrite: Boolean = false,
    keepsCheckpoint: Boolean = false,
    isCommitter: Boolean = false,
    mayPostpone: Boolean = false,
    job: Option[String] = None
)

/**
 * Whose calls a file system makes. They are all answered by the [[Driver]], so each travels there with this value.
 *
 * @param login
 *   the id of an [[Account]]
 * @param view
 *   the id of a [[View]]
 * @param stage
 *   that of the calling task
 * @param optionsOfLoad
 *   for a task that reads footers, the same digest as its load's view has
 */
private[sparkhf] final case class Caller(
    login: Option[String],
    view: Option[String],
    role: Role,
    stage: Option[RunningStage] = None,
    optionsOfLoad: Option[String] = None
) {
  def status(path: HubPath): Option[Entry] = Driver.ask(_.status(this, path))

  /** The file at the path, or the folder's children. */
  def list(path: HubPath): Option[Vector[Entry]] = Driver.ask(_.list(this, path))

  def within(path: HubPath): Vector[Entry] = Driver.ask(_.within(this, path))

  def readable(path: HubPath): Option[ReadableFile] = Driver.ask(_.files(this, path).readable(path.inner))

  /** The files that this JVM is likely to open for the stage after this one. */
  def upcoming(stage: Int, split: FileScans.Split): Vector[UpcomingFile] = Driver.ask(_.upcoming(this, stage, split))

  def startFile(path: HubPath, overwrite: Boolean): Uploader =
    Driver.ask(_.writable(this, path).startFile(path.inner, overwrite))

  def finishFile(path: HubPath, content: StoredObject): Unit =
    Driver.ask(_.writable(this, path).finishFile(path.inner, content))

  def mkdirs(path: HubPath): Unit = Driver.ask(_.writable(this, path).mkdirs(path.inner))

  def delete(path: HubPath, recursive: Boolean): Boolean =
    Driver.ask(_.writable(this, path).delete(path.inner, recursive))

  def rename(from: HubPath, to: HubPath): Boolean = Driver.ask(_.rename(this, from, to))
}
