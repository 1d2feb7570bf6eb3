package io.github.sparkhf.read

import java.net.URLEncoder
import java.util.regex.Pattern

import io.github.sparkhf.common.Json
import io.github.sparkhf.dataset.Card
import io.github.sparkhf.dataset.DatasetLayout
import io.github.sparkhf.dataset.Glob
import io.github.sparkhf.dataset.ResolvedConfig
import io.github.sparkhf.dataset.ResolvedSplit
import io.github.sparkhf.dataset.Selection
import io.github.sparkhf.errors.DatasetErrors
import io.github.sparkhf.errors.HubError
import io.github.sparkhf.hub.http.HubAccess
import io.github.sparkhf.hub.http.Request
import io.github.sparkhf.read.scan.Source
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.RepoSnapshot
import io.github.sparkhf.store.Snapshot

/** For formats that we cannot decode: the copy that the Hub converts to Parquet, if it is whole and up to date. */
private final class ParquetCopy(source: Source, config: ResolvedConfig, splits: Seq[ResolvedSplit]) {
  import ParquetCopy._

  /** The copy, and the same config and splits within it. */
  def open(): (Snapshot, ResolvedConfig) = {
    val original = source.snapshot match {
      case repo: RepoSnapshot => repo
      case _ => refuse("only dataset repos have a Parquet copy")
    }
    if (source.selection.namesFiles) refuse("the Hub's Parquet copy cannot be narrowed with data_dir or data_files")
    val copy =
      try new RepoSnapshot(original.api, original.api.head(Some(Branch)).commit)
      catch { case error: HubError if error.status == 404 => refuse("the Hub has made no Parquet copy") }
    checkCurrent(original, copy)

    val listed = copy.list(config.name)
    val dataFiles = splits.map(split => Json.obj("split" -> split.name, "path" -> filesOf(split.name, listed)))
    val card = Json.obj("configs" -> Seq(Json.obj("config_name" -> config.name, "data_files" -> dataFiles)))
    (copy, new DatasetLayout(copy, Card(standaloneYaml = Some(card.toString))).resolve(Selection()))
  }

  /** `{config}/[partial-]{split}[-part{n}]/0000.parquet`, in order. */
  private def filesOf(split: String, listed: Seq[DataFile]): Seq[String] = {
    val Name =
      s"""${Pattern.quote(config.name)}/(partial-)?${Pattern.quote(split)}(?:-part(\\d{1,9}))?/(\\d{1,9})\\.parquet""".r
    val found = listed
      .map(_.path)
      .collect { case path @ Name(partial, part, number) =>
        if (partial != null) refuse(s"the Hub's Parquet copy holds only a part of split '$split'")
        (Option(part).fold(0)(_.toInt), number.toInt, path)
      }
      .sorted
    val hasGap = ((0, -1, "") +: found).zip(found).exists { case ((part, number, _), (nextPart, nextNumber, _)) =>
      if (nextPart == part) nextNumber != number + 1 else nextPart != part + 1 || number < 0
    }
    if (found.isEmpty || hasGap) refuse(s"the Hub's Parquet copy lacks files of split '$split'")
    found.map(file => Glob.escape(file._3))
  }

  private def checkCurrent(original: RepoSnapshot, copy: RepoSnapshot): Unit = {
    val api = original.api
    if (source.selection.revision.nonEmpty && api.head(None).commit != original.commitId)
      refuse("the Hub's Parquet copy shows only the newest commit of the default branch")
    def dateOf(snapshot: RepoSnapshot) = api.commits(snapshot.commitId).next().date
    if (!viewerConfirms(original).getOrElse(!dateOf(copy).isBefore(dateOf(original))))
      refuse("the Hub's Parquet copy is older than the data, or unfinished")
  }

  /**
   * The public Hub's viewer knows which commit it converted. It does not get the token, so it answers for open repos.
   */
  private def viewerConfirms(original: RepoSnapshot): Option[Boolean] =
    if (original.api.client.access.endpoint != HubAccess.PublicHub) None
    else {
      val client = original.api.client
      val query = Seq("dataset" -> original.name, "config" -> config.name).map { case (name, value) =>
        s"$name=${URLEncoder.encode(value, "UTF-8")}"
      }
      val action = s"ask about the Parquet copy of '${original.name}'"
      client.send(Request("GET", s"$Viewer?${query.mkString("&")}", action, accept = Unknown ++ NotReady)) { response =>
        if (Unknown(response.status)) None
        else Some(!NotReady(response.status) && response.header("X-Revision").contains(original.commitId))
      }
    }

  private def refuse(reason: String): Nothing =
    throw DatasetErrors.formatNotDecoded(source.snapshot.name, splits.head.format.name, reason)
}

private object ParquetCopy {
  private val Branch = "refs/convert/parquet"
  private val Viewer = "https://datasets-server.huggingface.co/parquet"
  private val Unknown = Set(401, 403, 404)
  private val NotReady = Set(500, 501)
}
