package io.github.sparkhf.errors

import io.github.sparkhf.errors.CommonCodes.unsupported

/** Changes to a table's rows or columns that the catalog refuses. */
object StatementErrors {
  private val Rewrite =
    "Write the rows anew with CREATE OR REPLACE TABLE ... AS SELECT, or, for several splits, with " +
      "the write option split_column."

  def olderState(table: String): UsageException =
    unsupported(s"Cannot change an older state of $table. Name the table without VERSION AS OF or TIMESTAMP AS OF.")

  def notOnItsOwn(statement: String, table: String): UsageException =
    unsupported(s"Cannot run $statement on $table as a part of another plan. Run it as a statement of its own.")

  def cardDisagrees(table: String): UsageException = unsupported(
    s"Cannot change $table in place: its files hold other columns or types than its card lists. $Rewrite"
  )

  def typeInDoubt(column: String, inSpark: String, inDatasets: String): UsageException = unsupported(
    s"Cannot change column '$column' in place: Spark reads it as $inSpark and `datasets` as $inDatasets, and the " +
      s"change would lose the difference. Timestamps stored as INT96 are a common cause. $Rewrite"
  )

  def otherChange(table: String, change: String): UsageException = unsupported(
    s"Cannot alter $table with $change: a dataset has no place for that. ALTER TABLE adds, renames, drops, moves and " +
      "widens columns."
  )

  def schemaEvolution(table: String): UsageException = unsupported(
    s"Cannot change the columns of $table WITH SCHEMA EVOLUTION. Add or widen them with ALTER TABLE first, " +
      "and leave the clause out."
  )

  def mayWantEvolution(table: String, columns: Seq[String]): UsageException = unsupported(
    s"mergeInto would drop ${columns.mkString("'", "', '", "'")} of its source, which $table lacks, and Spark 4.0 does " +
      "not tell whether withSchemaEvolution was called. To keep a column, add it with ALTER TABLE first. Otherwise " +
      "drop it from the source."
  )

  def notNull(column: String): UsageException =
    unsupported(s"Column '$column' cannot be NOT NULL, since every column of a dataset may hold nulls. Leave that out.")

  def defaultValue(column: String): UsageException = unsupported(
    s"Column '$column' cannot have a DEFAULT, since a dataset has no place for one. Add it without, and fill it with UPDATE."
  )

  def notWider(column: String, from: String, to: String): UsageException = unsupported(
    s"Cannot change column '$column' from $from to $to: only a type that holds every value as it is, such as bigint " +
      "for int, can take another's place. Add a column, fill it with UPDATE, and drop the old one."
  )

  def fixedByFeature(column: String, feature: String): UsageException = unsupported(
    s"Cannot change the type or the fields of column '$column', since its feature $feature sets them. Add a column, " +
      "fill it with UPDATE, and drop the old one."
  )

  def partitionColumn(column: String): UsageException =
    unsupported(s"Cannot drop column '$column' or change its type, since the files are partitioned by it. $Rewrite")

  def nothingLeft(table: String): UsageException = unsupported(
    s"The change would drop every column of $table, and all of its values with them. Keep one, or use DROP TABLE."
  )

  def noSuchField(column: String, existing: Seq[String]): UsageException =
    WriteErrors.noSuchColumn("ALTER TABLE", column, existing)

  def nameTaken(column: String): UsageException =
    unsupported(s"There is a column '$column' already. Choose another name.")
}
