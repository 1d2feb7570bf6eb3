package io.github.sparkhf.catalog

import org.apache.spark.sql.SparkSession

import io.github.sparkhf.auth.TokenGuard
import io.github.sparkhf.options.Options

/** The settings under `spark.sql.catalog.<name>.`. */
private[sparkhf] final class CatalogOptions(catalog: String, initial: Map[String, String]) {
  private val options = Options(initial)
  options.refuseUnknown(Seq("endpoint", "token", "max_wait", "private"), s"the catalog '$catalog'")
  TokenGuard.hideInPlans(SparkSession.active)

  def forReading: Map[String, String] = {
    val token = TokenGuard.setting(SparkSession.active, s"spark.sql.catalog.$catalog.token")
    chosen("endpoint") ++ chosen("max_wait") ++ token.map("token" -> _)
  }

  def forWriting: Map[String, String] = forReading ++ chosen("private")

  // Not in the catalog's class: `++` there would keep it from loading on another Scala, to name the right jar.
  def forCreating(clauses: Map[String, String]): Map[String, String] = forWriting ++ SplitTarget.optionsIn(clauses)

  private def chosen(name: String): Map[String, String] = options.text(name).map(name -> _).toMap
}
