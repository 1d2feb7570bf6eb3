package io.github.sparkhf.hub.xet

import java.io.InputStream

import scala.util.control.ControlThrowable

import io.github.sparkhf.hub.upload.Upload

/** An upload that need not send what it has in common with a stored file. */
abstract class ReusingUpload extends Upload {

  /**
   * Notes the stored file's chunks as they are read. Nothing if the server does not say where they lie.
   *
   * @param content
   *   all of the file, from anywhere. The result must be read to its end before the upload finishes
   */
  def reusing(file: XetFile, content: InputStream): Option[OldContent]
}

/** Old bytes, of which some go into a new file unchanged. */
abstract class OldContent extends InputStream {

  /** Passes the next bytes on to the new file. */
  def copy(count: Long): Unit
}

/** The upload referred to chunks that are not stored as it thought, so it must be made again without reuse. */
final class ReuseFailed(val reason: String) extends ControlThrowable
