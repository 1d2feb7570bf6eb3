package io.github.sparkhf.hub

import io.github.sparkhf.common.Json.NodeOps
import io.github.sparkhf.hub.http.HubClient

object AccountApi {

  /** The user and the organizations whose private repos and buckets the token is known to see. */
  def ownNamespaces(client: HubClient): Seq[String] = {
    val account = client.json(client.request("GET", "/api/whoami-v2", "look up the token's account"))
    if (account.path("auth").path("accessToken").text("role").contains("fineGrained")) Nil
    else (account +: account.path("orgs").items).flatMap(_.text("name"))
  }
}
