package io.github.sparkhf.hub

import com.fasterxml.jackson.databind.node.ObjectNode

import io.github.sparkhf.hub.http.HubClient
import io.github.sparkhf.hub.http.Refusals
import io.github.sparkhf.hub.http.TryAgain

/** The request that creates a repo or bucket. That it exists already is success, and gives false. */
private object Creation {
  def send(client: HubClient, path: String, action: String, body: ObjectNode, isPrivate: Boolean): Boolean = {
    val request =
      client.request("POST", path, action).withJson(body.put("visibility", if (isPrivate) "private" else "public"))
    client.send(request.asChange.copy(accept = Set(409))) { response =>
      if (response.status == 409 && Refusals.reason(response, client.access).contains("in progress"))
        throw TryAgain.busy("another operation on it is in progress")
      response.status != 409
    }
  }
}
