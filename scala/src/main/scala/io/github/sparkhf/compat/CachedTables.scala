package io.github.sparkhf.compat

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.storage.StorageLevel

private object CachedTables {

  /** If the table was cached before it changed, its new rows are cached in place of the old ones. */
  def refresh(session: SparkSession, table: DataSourceV2Relation): Unit = {
    // A refresh costs requests.
    if (!session.sharedState.cacheManager.isEmpty) {
      val parts = table.catalog.get.name +: table.identifier.get.namespace :+ table.identifier.get.name
      val name = parts.map(part => s"`${part.replace("`", "``")}`").mkString(".")
      val before = Sessions.frame(session, table)
      val level = before.storageLevel
      session.catalog.refreshTable(name)
      // Before 4.1, Spark fills the cache again from the table as it was, which no later query asks for.
      if (level != StorageLevel.NONE && !session.catalog.isCached(name)) {
        before.unpersist()
        session.catalog.cacheTable(name, level)
      }
    }
  }
}
