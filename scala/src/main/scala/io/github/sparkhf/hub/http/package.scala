package io.github.sparkhf.hub

package object http {

  /** What a refused request throws. */
  type HubError = io.github.sparkhf.errors.HubError
}
