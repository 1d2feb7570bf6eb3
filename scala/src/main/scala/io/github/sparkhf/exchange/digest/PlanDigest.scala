package io.github.sparkhf.exchange.digest

import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import java.security.MessageDigest
import java.time.LocalDate
import java.time.ZoneId
import java.util.TimeZone

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.commons.codec.binary.Hex
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.sql.types._
import org.slf4j.LoggerFactory

/**
 * A digest that two DataFrames share only if they have the same rows. It walks every argument of the analysed plan, and
 * gives up on anything that it does not know to be repeatable.
 */
object PlanDigest {
  private val log = LoggerFactory.getLogger(getClass)

  private val Catalyst = "org.apache.spark.sql.catalyst."

  // By name, since not every Spark has each class.
  private val Operators =
    ("Aggregate Distinct Except Expand Filter Generate Intersect Join LateralJoin LocalLimit OneRowRelation Project " +
      "Range RebalancePartitions Repartition RepartitionByExpression ResolvedHint Sort Union Window WithCTE")
      .split(' ')
      .toSet

  /** Expressions that Spark calls deterministic, though they read the clock, run foreign code or pick any one row. */
  private val Unrepeatable =
    ("Current(?!Row).*|Now|LocalTimestamp|CurDate.*|.*(UDF|UDAF|UDTF|Reflect).*|" +
      "Apply.*Function.*|V2Aggregator|.*Invoke|.*AesEncrypt|First|Last|AnyValue").r

  private val MovingDate = "(?is)\\s*(now|today|tomorrow|yesterday).*".r

  private[digest] final class Unprovable(reason: String) extends RuntimeException(reason)

  /** @param extra goes into the digest too */
  def of(data: DataFrame, extra: String): Option[String] =
    try {
      val spark = data.sparkSession
      val walk = new Walk(data)
      val settings = spark.conf.getAll.filter { case (name, _) =>
        name.startsWith("spark.sql.") && !name.matches("(?i)spark\\.sql\\.(catalog|warehouse|redaction)\\..*|.*token.*")
      }
      walk.add(Seq(extra, spark.version, getClass.getPackage.getImplementationVersion, TimeZone.getDefault.getID))
      walk.add(settings.toSeq.sorted)
      walk.add(data.queryExecution.analyzed)
      // A cached DataFrame has the rows of the time when it was cached.
      for (plan <- data.queryExecution.withCachedData.collectWithSubqueries { case cached: InMemoryRelation => cached })
        walk.add((LeafDigests.application(spark), plan.cacheBuilder.cachedPlan.id))
      Some(Hex.encodeHexString(walk.digest.digest().take(20)))
    } catch {
      case error @ (NonFatal(_) | _: LinkageError | _: StackOverflowError) =>
        log.info(s"The export cannot be reused: $error")
        None
    }

  private final class Walk(data: DataFrame) {
    val digest: MessageDigest = MessageDigest.getInstance("SHA-256")

    // Spark numbers columns and CTEs anew in each analysis.
    private val numbers = mutable.Map.empty[Any, Int]

    def add(item: Any): Unit = item match {
      case null => addBytes(Array.emptyByteArray)
      case plan: LogicalPlan => addPlan(plan)
      case expression: Expression => addExpression(expression)
      case id: ExprId => addNumberOf(id)
      case dataType: DataType => add(dataType.json)
      case metadata: Metadata => add(metadata.json)
      case text: String => addBytes(s"'$text".getBytes(UTF_8))
      case _: Number | _: Boolean | _: Enumeration#Value | _: java.lang.Enum[_] => add(item.toString)
      case items: Iterable[_] =>
        add(items.size)
        items.foreach(add)
      case product: Product =>
        add(product.getClass.getName)
        add(product.productIterator.toVector)
      case other => throw new Unprovable(s"its plan holds a ${other.getClass.getName}")
    }

    private def addPlan(plan: LogicalPlan): Unit = plan match {
      case alias: SubqueryAlias => add(alias.child)
      case view: View => add(view.child)
      case definition: CTERelationDef =>
        addNumberOf(definition.id)
        add(definition.child)
      case reference: CTERelationRef =>
        addNumberOf(reference.cteId)
        add(reference.output)
      case local: LocalRelation =>
        add(local.output)
        addRows(local.output.map(_.dataType), local.data)
      case _: GlobalLimit if isSorted(plan.children.head) => addArguments(plan)
      case unique: Deduplicate if unique.child.outputSet.subsetOf(AttributeSet(unique.keys)) => addArguments(plan)
      case _ if plan.getClass.getName.startsWith(Catalyst) && Operators(plan.nodeName) => addArguments(plan)
      case _ => add((LeafDigests.describe(data.sparkSession, plan), plan.output))
    }

    private def isSorted(plan: LogicalPlan): Boolean = plan match {
      case sort: Sort => sort.global
      case _: LocalLimit | _: Project | _: Filter | _: SubqueryAlias | _: View => isSorted(plan.children.head)
      case _ => false
    }

    private def addExpression(expression: Expression): Unit = expression match {
      case column: AttributeReference => add((column.name, column.dataType, column.metadata, column.exprId))
      case alias: Alias => add((alias.name, alias.metadata, alias.exprId, alias.child))
      case variable: NamedLambdaVariable => add(variable.exprId)
      case literal: Literal =>
        add(literal.dataType)
        addRows(Seq(literal.dataType), Seq(InternalRow(literal.value)))
      case call: objects.StaticInvoke if call.staticObject.getName.startsWith("org.apache.spark.") =>
        add((call.staticObject.getName, call.functionName, call.dataType, call.arguments))
      case _ =>
        val kind = expression.getClass
        val isKnown = kind.getName.startsWith(Catalyst) && !Unrepeatable.pattern.matcher(kind.getSimpleName).matches
        if (!isKnown || !expression.deterministic) throw new Unprovable(s"it calls ${kind.getName}")
        addClock(expression)
        addArguments(expression)
    }

    /** Spark reads a constant such as 'now' from the clock, and gives today's date to a time of day that has none. */
    private def addClock(expression: Expression): Unit = expression match {
      case dated: TimeZoneAwareExpression if dated.children.exists(_.dataType.isInstanceOf[StringType]) =>
        for (text <- dated.children if text.foldable && MovingDate.pattern.matcher(String.valueOf(text.eval())).matches)
          throw new Unprovable("it reads the clock")
        if (dated.dataType == TimestampType)
          add(dated.timeZoneId.map(zone => LocalDate.now(ZoneId.of(zone, ZoneId.SHORT_IDS)).toString))
      case _ =>
    }

    private def addArguments(node: Product): Unit = add((node.getClass.getName, node.productIterator.toVector))

    private def addNumberOf(id: Any): Unit = add(numbers.getOrElseUpdate(id, numbers.size))

    private def addRows(types: Seq[DataType], rows: Seq[InternalRow]): Unit = {
      val pack = UnsafeProjection.create(types.toArray)
      add(rows.size)
      rows.foreach(row => addBytes(pack(row).getBytes))
    }

    private def addBytes(bytes: Array[Byte]): Unit = {
      digest.update(ByteBuffer.allocate(4).putInt(bytes.length).array)
      digest.update(bytes)
    }
  }
}
