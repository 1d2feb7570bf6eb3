package io.github.sparkhf.hub.xet

import java.io.IOException

import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.RangeDownload
import io.github.sparkhf.hub.http.Request
import io.github.sparkhf.hub.http.Urls
import io.github.sparkhf.hub.xet.Reconstruction.Fetch
import io.github.sparkhf.hub.xet.Reconstruction.Term

final case class XetFile(path: String, size: Long, hash: String)

/** Reads ranges of files by their Xet hash. Apart from the token, no request counts against a quota of the Hub. */
final class XetReader(cas: CasAccess) extends Serializable {
  import XetReader._

  /** Until a read fails: a mirror may list hashes and serve no Xet, and a firewall may hide the storage server. */
  def isOffered: Boolean = !cas.session.refusesReads

  def readIfOffered(client: HubClient, file: XetFile, offset: Long, length: Int): Option[Array[Byte]] =
    try Some(read(client, file, offset, length))
    catch {
      case failure: HuggingFaceException =>
        log.info(s"${failure.getMessage} Resolving files instead.")
        cas.session.refusesReads = true
        None
    }

  /** All the terms of a file. */
  private[xet] def termsOf(client: HubClient, file: XetFile): Vector[Term] =
    reconstruct(client, Request("GET", "", s"look up '${file.path}' of '${cas.name}'"), file.hash, file.size)

  def read(client: HubClient, file: XetFile, offset: Long, length: Int): Array[Byte] = {
    val action = s"read '${file.path}' of '${cas.name}'"
    def terms(): Vector[Term] = {
      val request = Request("GET", "", action).withHeader("Range", s"bytes=$offset-${offset + length - 1}")
      reconstruct(client, request, file.hash, length.toLong)
    }

    val result = new Array[Byte](length)
    def fill(fetch: Fetch, users: Seq[Term]): Unit = {
      def renewed: Fetch = terms().map(_.fetch).find(_.copy(url = fetch.url) == fetch).getOrElse(fetch)
      val bytes = download(client, action, fetch, renewed)
      try copy(Xorb.unpack(bytes, fetch.span.end - fetch.span.start), fetch, users, result)
      catch { case damage: IOException => throw HubErrors.failed(action, String.valueOf(damage.getMessage)) }
    }

    if (length > 0) terms().groupBy(_.fetch).toList match {
      case (fetch, users) :: Nil => fill(fetch, users)
      case several => pool.map(several) { case (fetch, users) => fill(fetch, users) }
    }
    result
  }

  private def reconstruct(client: HubClient, request: Request, hash: String, length: Long): Vector[Term] = {
    def ask(version: Int): Vector[Term] =
      cas.send(client, request.copy(url = s"/v$version/reconstructions/${Urls.segment(hash)}", patienceSeconds = 5)) {
        response =>
          Reconstruction.parse(response.json, length)
      }

    // Up front, so that a 404 from the Hub is not taken for one from the storage server.
    cas.token(client)
    if (cas.session.readsNeedV1) ask(1)
    else
      try ask(2)
      catch {
        case error: HubError if error.status == 404 || error.status == 501 =>
          val terms = ask(1)
          cas.session.readsNeedV1 = true
          terms
      }
  }

  private def download(client: HubClient, action: String, first: Fetch, renewed: => Fetch): Array[Byte] = {
    var fetch = first
    var refused = false
    def request: Request = {
      if (refused) fetch = renewed
      refused = false
      Request("GET", fetch.url.value, action, sendToken = false, accept = RangeDownload.UrlRefusals)
    }
    // The URL is signed for its range, so a broken body cannot be resumed.
    RangeDownload(client, request, fetch.offset, fetch.length, resume = false) { response =>
      refused = response.status >= 400
      if (refused) throw RangeDownload.urlRefused(response, client.access)
    }
  }

  private def copy(chunks: Vector[Xorb.Packed], fetch: Fetch, terms: Seq[Term], result: Array[Byte]): Unit =
    for (term <- terms) {
      val own = chunks.slice(term.span.start - fetch.span.start, term.span.end - fetch.span.start)
      val positions = own.scanLeft(term.position)(_ + _.size)
      if (positions.last != term.position + term.size)
        throw new IOException("its stored chunks have another size than listed")
      for ((chunk, position) <- own.zip(positions)) {
        val (from, until) = (math.max(position, 0L), math.min(position + chunk.size, result.length.toLong))
        if (from < until) chunk.copyTo((from - position).toInt, result, from.toInt, (until - from).toInt)
      }
    }
}

private object XetReader {
  private val log = LoggerFactory.getLogger(classOf[XetReader])
  private val pool = new Background("xet-download", 32)
}
