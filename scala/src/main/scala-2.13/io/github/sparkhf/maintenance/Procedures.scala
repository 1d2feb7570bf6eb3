package io.github.sparkhf.maintenance

import java.util.Collections
import java.util.{Iterator => JavaIterator}

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.catalog.Identifier
import org.apache.spark.sql.connector.catalog.ProcedureCatalog
import org.apache.spark.sql.connector.catalog.procedures.BoundProcedure
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure
import org.apache.spark.sql.connector.read.LocalScan
import org.apache.spark.sql.connector.read.Scan
import org.apache.spark.sql.types._

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.errors.MaintenanceErrors
import io.github.sparkhf.options.Options
import io.github.sparkhf.options.ReadOptions
import io.github.sparkhf.read.CommitListing
import io.github.sparkhf.read.DriverRows
import io.github.sparkhf.read.scan.Source

/** `CALL hf.system.history('owner/name')` and the like. The namespace may be left out. */
trait Procedures extends ProcedureCatalog {

  /** The catalog's endpoint and login. */
  protected def procedureOptions: Map[String, String]

  override def loadProcedure(name: Identifier): UnboundProcedure = {
    val all = Procedure.all(procedureOptions)
    all.find(one => Procedure.isNamespace(name.namespace) && one.name.equalsIgnoreCase(name.name)).getOrElse {
      throw MaintenanceErrors.noSuchProcedure(name.toString, all.map(_.name))
    }
  }

  /** Spark 4.1 added this, for `SHOW PROCEDURES`. */
  def listProcedures(namespace: Array[String]): Array[Identifier] = {
    val all = if (Procedure.isNamespace(namespace)) Procedure.all(Map.empty) else Nil
    all.map(one => Identifier.of(Array(Procedure.Namespace), one.name)).toArray
  }
}

/** @param run takes the arguments that are not null, as options */
private final class Procedure(
    override val name: String,
    override val description: String,
    required: Seq[String],
    optional: Seq[(String, DataType)]
)(run: Map[String, String] => Option[DriverRows])
    extends UnboundProcedure
    with BoundProcedure {

  override val parameters: Array[ProcedureParameter] = {
    val withDefaults = optional.map { case (name, dataType) =>
      ProcedureParameter.in(name, dataType).defaultValue("NULL")
    }
    (required.map(ProcedureParameter.in(_, StringType)) ++ withDefaults).map(_.build()).toArray
  }

  override def bind(arguments: StructType): BoundProcedure = this

  override def isDeterministic: Boolean = false

  override def call(arguments: InternalRow): JavaIterator[Scan] = {
    val values =
      for ((parameter, index) <- parameters.zipWithIndex if !arguments.isNullAt(index))
        yield parameter.name -> arguments.get(index, parameter.dataType).toString
    run(values.toMap) match {
      case None => Collections.emptyIterator()
      case Some(table) =>
        val scan = new LocalScan {
          override def readSchema: StructType = table.columns
          override def rows: Array[InternalRow] = table.projected(table.columns).toArray
        }
        Collections.singleton[Scan](scan).iterator
    }
  }
}

private object Procedure {
  val Namespace = "system"

  def isNamespace(parts: Array[String]): Boolean = parts.length <= 1 && parts.forall(_.equalsIgnoreCase(Namespace))

  def all(login: Map[String, String]): Seq[Procedure] = Seq(
    new Procedure(
      "history",
      "Lists the commits of a dataset, newest first",
      Seq("path"),
      Seq("revision" -> StringType, "limit" -> LongType)
    )({ arguments =>
      val options = Options(login ++ arguments)
      Some(Cancellable(CommitListing.rows(Source.open(SparkSession.active, new ReadOptions(options)), options)))
    }),
    new Procedure(
      "restore",
      "Brings back the files of a commit, branch or tag, in one new commit",
      Seq("path", "revision"),
      Seq("branch" -> StringType, "allow_missing_rows" -> BooleanType)
    )({ arguments =>
      Restore.run(login ++ arguments)
      None
    }),
    new Procedure(
      "compact",
      "Joins the small files of a dataset, and keeps the order of its rows",
      Seq("path"),
      Seq("config" -> StringType, "split" -> StringType, "revision" -> StringType, "max_bytes_per_file" -> LongType)
    )({ arguments =>
      Compaction.run(SparkSession.active, login ++ arguments)
      None
    })
  )
}
