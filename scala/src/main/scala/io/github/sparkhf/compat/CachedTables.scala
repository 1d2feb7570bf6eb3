package io.github.sparkhf.compat

import org.apache.spark.sql.SparkSession
import org.apache.spark.storage.StorageLevel

private object CachedTables {

  /** If the table is cached, its new rows are cached in place of the old ones after the change. */
  def refreshing(session: SparkSession, table: String)(change: => Unit): Unit =
    // Each use of the table's name costs a request.
    if (session.sharedState.cacheManager.isEmpty) change
    else {
      val before = session.table(table)
      val level = before.storageLevel
      change
      // In Spark 3.3, `session.catalog` takes no name with a catalog in it.
      session.sql(s"REFRESH TABLE $table")
      // Before 4.1, Spark looks in the cache only for the table as it is after the change.
      if (level != StorageLevel.NONE && session.table(table).storageLevel == StorageLevel.NONE) {
        before.unpersist()
        session.table(table).persist(level)
      }
    }
}
