package io.github.sparkhf.compat

import org.apache.spark.sql.sources.CreatableRelationProvider

/** Spark 3 does not ask a provider which types it writes. It refuses intervals, and passes on all else. */
trait WritesAnyType extends CreatableRelationProvider
