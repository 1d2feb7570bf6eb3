package io.github.sparkhf.hub

import java.util.Base64
import java.util.concurrent.ConcurrentHashMap

import com.fasterxml.jackson.databind.JsonNode
import org.slf4j.LoggerFactory

import io.github.sparkhf.common.Json
import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.common.LosslessText
import io.github.sparkhf.errors.CommitErrors
import io.github.sparkhf.errors.HubErrors
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.CommitApi._
import io.github.sparkhf.hub.http._

/** [[CommitApi]] over HTTP. */
final class HubCommitApi(repo: RepoApi, branch: String) extends CommitApi {
  import HubCommitApi._

  private val client = repo.client
  private val tries = new Tries(client.access.patience)
  private val action = s"commit to '${repo.id}'"

  // By commit, so that looking again reads only the pull requests that have changed.
  private val descriptions = new ConcurrentHashMap[String, String]()

  override def repoId: String = repo.id

  override def head(): String = repo.head(Some(branch)).commit

  override def findCommit(mark: String, since: String, head: String): Option[String] =
    if (head == since) None else repo.commits(head).takeWhile(_.id != since).find(_.message.contains(mark)).map(_.id)

  override def commit(header: Header, operations: Seq[Operation]): String = {
    val change = new OpenChange(client, tries, commitRequest(Urls.segment(branch), header, operations))({ looker =>
      val view = through(looker)
      val head = view.head()
      val own = view.findCommit(header.mark, header.parent, head)
      if (own.isEmpty && head != header.parent) throw CommitErrors.overtaken(repo.id)
      own
    })
    change.send(isGuarded = true)(_.json.path("commitOid").asText)
  }

  override def propose(pullRequest: Option[Int], header: Header, operations: Seq[Operation]): Proposed = {
    val target = pullRequest match {
      case Some(number) => Urls.segment(s"refs/pr/$number")
      case None => s"${Urls.segment(branch)}?create_pr=1"
    }
    val change = new OpenChange(client, tries, commitRequest(target, header, operations))({ looker =>
      findProposed(new RepoApi(looker, repo.id), pullRequest, header.mark).lastOption
    })
    val proposed = change.send(isGuarded = pullRequest.nonEmpty) { response =>
      val answer = response.json
      val number = pullRequest.orElse(answer.text("pullRequestUrl").flatMap(trailingNumber)).getOrElse {
        throw HubErrors.failed(s"open a pull request of '${repo.id}'", "the Hub's answer names none")
      }
      Proposed(number, answer.path("commitOid").asText, header.description)
    }
    tries.renew()
    proposed
  }

  override def findProposed(pullRequest: Option[Int], mark: String): Seq[Proposed] =
    findProposed(repo, pullRequest, mark)

  override def merge(pullRequest: Int, comment: String): Unit = {
    val request = client
      .request("POST", s"${repo.base}/discussions/$pullRequest/merge", s"merge into '${repo.id}'")
      .withJson(Json.obj("comment" -> comment))
    new OpenChange(client, tries, request)(looker => if (through(looker).isMerged(pullRequest)) Some(()) else None)
      .send(isGuarded = true)(_ => ())
  }

  override def isMerged(pullRequest: Int): Boolean = {
    val request =
      client.request("GET", s"${repo.base}/discussions/$pullRequest", s"read a pull request of '${repo.id}'")
    client.json(request).text("status").contains("merged")
  }

  override def close(pullRequest: Int): Unit = {
    val request = client
      .request("POST", s"${repo.base}/discussions/$pullRequest/status", s"close pull request $pullRequest of '$repoId'")
      .withJson(Json.obj("status" -> "closed"))
    try client.brief(TidyingSeconds).send(request)(_ => ())
    catch { case failure: HuggingFaceException => log.warn(failure.getMessage) }
  }

  override def waitAfter(failure: HuggingFaceException): Unit = {
    val pause = tries.pauseAfterFailure(Tries.Unlimited).getOrElse(throw failure)
    WaitLog(action, tries.waitedSeconds, HubErrors.inBrief(failure))
    client.pause(pause)
  }

  private def through(other: HubClient) = new HubCommitApi(new RepoApi(other, repo.id), branch)

  /** Newest first. */
  private def findProposed(api: RepoApi, pullRequest: Option[Int], mark: String): Seq[Proposed] = {
    val request = client.request("GET", s"${repo.base}/refs?include_prs=1", s"list the pull requests of '${repo.id}'")
    val heads = for {
      ref <- api.client.json(request).path("pullRequests").items
      number <- trailingNumber(ref.path("ref").asText) if pullRequest.forall(_ == number)
    } yield (number, ref.path("targetCommit").asText)
    val recent = heads.sortBy(-_._1).take(RecentPullRequests).map { case (number, commit) =>
      if (!descriptions.containsKey(commit))
        descriptions.put(commit, api.commits(commit).take(1).map(_.message).mkString)
      Proposed(number, commit, descriptions.get(commit))
    }
    recent.filter(_.description.contains(mark))
  }

  private def commitRequest(target: String, header: Header, operations: Seq[Operation]): Request = {
    val first =
      Json.obj("summary" -> header.summary, "description" -> header.description, "parentCommit" -> header.parent)
    val lines = (("header" -> first) +: operations.map(line)).map { case (key, value) =>
      Json.obj("key" -> key, "value" -> value)
    }
    client.request("POST", s"${repo.base}/commit/$target", action).withJsonLines(lines)
  }
}

private object HubCommitApi {
  private val log = LoggerFactory.getLogger(classOf[HubCommitApi])

  private val RecentPullRequests = 10
  private val TidyingSeconds = 45
  private val TrailingNumber = """\d{1,9}(?=/?$)""".r

  private def trailingNumber(text: String): Option[Int] = TrailingNumber.findFirstIn(text).map(_.toInt)

  private def line(operation: Operation): (String, JsonNode) = operation match {
    case AddStored(path, content) =>
      // Content has a SHA-256 just when the repo that it was uploaded to names its files by it.
      val (algorithm, oid) = content.sha256 match {
        case Some(digest) => ("sha256", digest)
        case None => ("xet", content.xetHash.get)
      }
      "lfsFile" -> Json.obj("path" -> path, "algo" -> algorithm, "oid" -> oid, "size" -> content.size)
    case AddText(path, text) =>
      val content = Base64.getEncoder.encodeToString(LosslessText.encode(text))
      "file" -> Json.obj("path" -> path, "content" -> content, "encoding" -> "base64")
    case Delete(path) => "deletedFile" -> Json.obj("path" -> path)
  }
}
