package io.github.sparkhf.catalog

import java.util.UUID

import scala.collection.concurrent.TrieMap

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.options.Options

/** The settings under `spark.sql.catalog.<name>.`. */
private[sparkhf] final class CatalogOptions(catalog: String, initial: Map[String, String]) {
  import CatalogOptions._

  private val options = Options(initial)
  options.refuseUnknown(Seq("endpoint", "token", "private"), s"the catalog '$catalog'")

  def forReading: Map[String, String] = (options.text("endpoint").map("endpoint" -> _) ++ token.map("token" -> _)).toMap

  def forWriting: Map[String, String] = forReading ++ options.text("private").map("private" -> _)

  // Not in the catalog's class: `++` there would keep it from loading on another Scala, to name the right jar.
  def forCreating(clauses: Map[String, String]): Map[String, String] = forWriting ++ SplitTarget.optionsIn(clauses)

  /**
   * Spark copies the settings made in a running session into the event log with every job, tokens included. So the
   * token is moved out before the catalog's first job, and a name for it stays, by which clones of the session find it.
   */
  private def token: Option[String] = {
    val conf = SparkSession.active.conf
    conf.getAll.find(_._1.equalsIgnoreCase(s"spark.sql.catalog.$catalog.token")).map { case (key, value) =>
      tokens.getOrElse(value, { conf.set(key, hide(value)); value })
    }
  }
}

private object CatalogOptions {
  private val tokens = TrieMap.empty[String, String]

  private def hide(token: String): String = {
    val name = tokens.find(_._2 == token).fold(s"hidden-${UUID.randomUUID}")(_._1)
    tokens(name) = token
    name
  }
}
