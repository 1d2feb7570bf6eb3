package io.github.sparkhf.types

import org.apache.spark.sql.types._

import io.github.sparkhf.compat.Lineage
import io.github.sparkhf.compat.Lineage.Mark
import io.github.sparkhf.errors.ValueErrors
import io.github.sparkhf.types.Feature._

/**
 * Settles the features of a DataFrame that is to be written or exported, knowing those that its values had in their
 * sources. So no feature is wrong, and none is lost without a warning.
 *
 * @param declared
 *   the features that the user asked for in this call
 */
final class FeatureSources(schema: StructType, lineage: Option[Lineage], declared: Features = Features(Nil)) {
  import FeatureSources._

  /** By the path from the DataFrame's root. */
  private val marks: Map[Path, Seq[Mark[Note]]] = {
    val traced = lineage.map(_.trace(notesOf)).filter(_.size == schema.size).getOrElse(Nil)
    val all = schema.names.toSeq.zip(traced).flatMap { case (name, own) => own.map(m => m.copy(path = name :: m.path)) }
    all.groupBy(_.path)
  }

  /**
   * Fails if a column mixes the numbers of labels with different names.
   *
   * @param replaced
   *   the features of the dataset, if it is rewritten from its own rows
   */
  def features(replaced: Features = Features(Nil)): Features = {
    // Called for its check alone.
    for (path <- marks.keys) longest(path, labelsByNumber(copies(path)))
    Features(schema.map { field =>
      val carried = FeatureTypes.featureOf(field)
      val feature = (declared.get(field.name), carried) match {
        case (Some(asked), _) => asked
        case (None, Some(set)) if FeatureTypes.isDeclared(field) => set
        case _ =>
          val own = carried.getOrElse(FeatureTypes.ofType(field.dataType, field.name))
          settle(own, field.dataType, List(field.name), replaced.get(field.name))
      }
      field.name -> feature
    })
  }

  /** Why the rows cannot be stored as the existing features, if some number would come to mean another class. */
  def labelClash(own: Features, existing: Features): Option[String] = {
    val theirs = places(existing, schema, Nil).toMap
    val clashes = for {
      (path, note) <- places(own, schema, Nil)
      Note(ClassLabel(stored), _) <- theirs.get(path).map(_.innermost).toSeq
      isLabel = note.innermost.feature.isInstanceOf[ClassLabel]
      names <- labelsByNumber(if (isLabel) Seq(note) else copies(path)) if !stored.startsWith(names)
    } yield s"column '${path.mkString(".")}' is ${shown(ClassLabel(names))} and not ${shown(ClassLabel(stored))}"
    clashes.headOption
  }

  /** A warning for each column that had a feature in its source, and has none among these. */
  def losses(result: Features): Seq[String] = for {
    (path, note) <- places(result, schema, Nil) if marks.contains(path) && !FeatureTypes.saysMore(note.feature)
    if declared.get(path.head).isEmpty && !FeatureTypes.isDeclared(schema(path.head))
    // A column that is computed from another and has a new name, such as an image's width, has lost nothing.
    lost <- marks(path).find(mark => (mark.isCopy || mark.source == path.head) && mark.note.isWorthAWarning).toSeq
  } yield s"Column '${path.mkString(".")}' loses its source's feature ${shown(lost.note.feature)}. To keep it, set " +
    "it again with with_features or the option features."

  private def copies(path: Path): Seq[Note] = marks.getOrElse(path, Nil).filter(_.isCopy).map(_.note).distinct

  /**
   * The labels that these were mixed with before a step that cannot be followed, such as `transform` or `mapInPandas`.
   * Spark passes the names of a union's first branch through such a step, as if they held for all rows.
   */
  private def mixedEarlier(names: Seq[String], path: Path): Seq[Seq[String]] = for {
    (place, found) <- marks.toSeq if place.head == path.head
    labels = labelsByNumber(found.filterNot(_.isCopy).map(_.note)) if labels.contains(names)
    other <- labels if !other.startsWith(names) && !names.startsWith(other)
  } yield other

  private def settle(own: Feature, dataType: DataType, path: Path, replaced: Option[Feature]): Feature =
    replaced match {
      case Some(old) if !FeatureTypes.saysMore(own) && canKeep(old, dataType, path) => settle(old, dataType, path, None)
      case _ =>
        (own, dataType) match {
          case (Features(fields), struct: StructType) =>
            val old = replaced.collect { case features: Features => features }
            Features(fields.map { case (name, field) =>
              name -> settle(field, struct(name).dataType, path :+ name, old.flatMap(_.get(name)))
            })
          case (list: ListOf, ArrayType(element, _)) =>
            val oldElement = replaced.collect { case old: ListOf => old.element }
            list.copy(element = settle(list.element, element, path, oldElement))
          // Names are matched as names, so the labels of all sources can stand together.
          case (ClassLabel(names), _: StringType) =>
            val others = labelsOf(copies(path)).sortBy(_.mkString("\n")).flatten
            ClassLabel(longest(path, (names ++ others.distinct.diff(names)) +: labelsByNumber(copies(path))))
          case (ClassLabel(names), _) =>
            ClassLabel(longest(path, names +: (labelsOf(copies(path)) ++ mixedEarlier(names, path))))
          case (named: Named, _) if named.isMedia && copies(path).exists(_.isOtherMediaThan(named)) =>
            FeatureTypes.ofType(dataType)
          case _ => own
        }
    }

  /** Whether the old feature can be tried. A value that does not fit it then makes the write drop it. */
  private def canKeep(old: Feature, dataType: DataType, path: Path): Boolean = {
    val inner = Note(old, dataType).innermost
    val isCopied = copies(path).exists(_.innermost.feature == inner.feature)
    val fitsType = FeatureTypes.fits(old, dataType, allowsNames = true)
    FeatureTypes.saysMore(old) && (inner.feature match {
      // Names and times are not stored as text, so the write could not drop their feature, only fail.
      case _: ClassLabel | Value(_: DType.Time) if inner.isText => fitsType && isCopied
      case ClassLabel(names) =>
        FeatureTypes.fits(old, withLongs(dataType)) && labelsOf(copies(path)).forall(names.startsWith(_))
      case _ => fitsType
    })
  }

  private def withLongs(dataType: DataType): DataType = dataType match {
    case ArrayType(element, _) => ArrayType(withLongs(element))
    case _ => if (Casts.Integers.contains(dataType)) LongType else dataType
  }

  /** The longest list of names. Fails unless it starts with each of the others, so that every number keeps its name. */
  private def longest(path: Path, labels: Seq[Seq[String]]): Seq[String] =
    if (labels.isEmpty) Nil
    else {
      val all = labels.maxBy(_.size)
      for (other <- labels.find(!all.startsWith(_))) throw ValueErrors.labelsDiffer(path.mkString("."), all, other)
      all
    }
}

object FeatureSources {
  private type Path = List[String]

  /** A feature, and the Spark type that holds its values. */
  private final case class Note(feature: Feature, dataType: DataType) {
    def innermost: Note = (feature, dataType) match {
      case (list: ListOf, ArrayType(element, _)) => Note(list.element, element).innermost
      case _ => this
    }

    def isText: Boolean = dataType.isInstanceOf[StringType]

    def isOtherMediaThan(media: Named): Boolean = PartialFunction.cond(innermost.feature) { case other: Named =>
      other.isMedia && other.kind != media.kind
    }

    /** How Arrow lays out strings changes nothing for their user. */
    def isWorthAWarning: Boolean = !PartialFunction.cond(feature) { case Value(_: DType.Text | _: DType.Bytes) => true }
  }

  /** For messages. */
  def shown(feature: Feature): String = FeatureJson.write(feature).toString.take(200)

  private def labelsOf(notes: Seq[Note]): Seq[Seq[String]] =
    notes.map(_.innermost.feature).collect { case ClassLabel(names) => names }

  private def labelsByNumber(notes: Seq[Note]): Seq[Seq[String]] = labelsOf(notes.filterNot(_.innermost.isText))

  /** The feature, and that of each struct field within it. */
  private def places(feature: Feature, dataType: DataType, path: Path): Seq[(Path, Note)] = {
    val note = Note(feature, dataType)
    val within = note.innermost match {
      case Note(fields: Features, struct: StructType) =>
        struct.flatMap(field => fields.get(field.name).toSeq.flatMap(places(_, field.dataType, path :+ field.name)))
      case _ => Nil
    }
    (path -> note) +: within
  }

  /** The features in the metadata of a column and of the fields within it. */
  private def notesOf(field: StructField): Seq[(Path, Note)] = {
    def within(dataType: DataType): Seq[(Path, Note)] = dataType match {
      case ArrayType(element, _) => within(element)
      case struct: StructType =>
        struct.flatMap(inner => notesOf(inner).map { case (path, note) => (inner.name :: path) -> note })
      case _ => Nil
    }
    FeatureTypes.featureOf(field) match {
      case Some(feature) =>
        places(feature, field.dataType, Nil).filter(place => FeatureTypes.saysMore(place._2.feature))
      case None => within(field.dataType)
    }
  }
}
