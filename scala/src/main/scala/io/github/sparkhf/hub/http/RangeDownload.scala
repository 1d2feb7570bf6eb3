package io.github.sparkhf.hub.http

import java.io.EOFException
import java.util.zip.GZIPInputStream

import org.apache.commons.io.IOUtils

/** Fetches one range of a URL exactly, resuming where a broken body stopped. */
object RangeDownload {
  private val ContentRange = """bytes (\d+)-(\d+)/(\d+|\*)""".r
  private val PatienceSeconds = 5
  private val MaxUrlRefusals = 8

  /** The statuses of a signed URL that has expired. */
  val UrlRefusals: Set[Int] = Set(401, 403, 410)

  /**
   * @param request
   *   built anew for each try, without the `Range`
   * @param resume
   *   if not, a broken body is fetched again from `offset`
   * @param check
   *   sees each answer before its body is used, and throws if it must not be
   */
  def apply(client: HubClient, request: => Request, offset: Long, length: Int, resume: Boolean = true)(
      check: Response => Unit
  ): Array[Byte] = {
    val bytes = new Array[Byte](length)
    var filled = 0
    def rest: Request = {
      if (!resume) filled = 0
      request
        .copy(patienceSeconds = PatienceSeconds, kind = Request.Download)
        .withHeader("Range", s"bytes=${offset + filled}-${offset + length - 1}")
    }

    if (length > 0) client.send(rest, if (resume) filled.toLong else 0L) { response =>
      check(response)
      val gzipped = response.header("Content-Encoding").exists(_.equalsIgnoreCase("gzip"))
      val body = if (gzipped) new GZIPInputStream(response.body) else response.body
      // A server may ignore the range and send the whole file.
      val start = response.header("Content-Range").filter(_ => response.status == 206) match {
        case Some(ContentRange(first, _, _)) if first.toLong <= offset + filled => first.toLong
        case None if response.status == 200 => 0L
        case _ => throw new TryAgain("the server sent another range than the one asked for")
      }
      IOUtils.skipFully(body, offset + filled - start)
      while (filled < length) {
        val count = body.read(bytes, filled, length - filled)
        if (count < 0) throw new EOFException("the answer ended early")
        filled += count
      }
    }
    bytes
  }

  /** Asks for another try, for which the caller gets a new URL. */
  def urlRefused(response: Response, access: HubAccess): TryAgain = {
    val reason = Refusals.reason(response, access)
    new TryAgain(s"the file server refused its signed URL (HTTP ${response.status}: $reason)", MaxUrlRefusals)
  }

  /** The size of the whole file, if the answer to a range tells it. */
  def totalSize(response: Response): Option[Long] =
    response.header("Content-Range").collect { case ContentRange(_, _, total) if total != "*" => total.toLong }
}
