package io.github.sparkhf.compat

private[compat] object ThisJar {
  final val ScalaVersion = "2.12"
}
