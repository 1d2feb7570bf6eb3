package io.github.sparkhf.maintenance

/** Spark 3 has no procedures. */
trait Procedures {
  protected def procedureOptions: Map[String, String]
}
