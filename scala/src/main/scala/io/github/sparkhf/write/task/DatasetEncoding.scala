package io.github.sparkhf.write.task

import java.io.OutputStream

import org.apache.spark.sql.types.StructType

import io.github.sparkhf.auth.Notices
import io.github.sparkhf.dataset.FileFormat
import io.github.sparkhf.types.DType
import io.github.sparkhf.types.Feature
import io.github.sparkhf.types.FeatureTypes
import io.github.sparkhf.types.Features

/** The data files of a dataset, which hold rows of the schema as the features. */
trait DatasetEncoding extends FileEncoding {
  def format: FileFormat

  def schema: StructType

  def features: Features

  /** The columns whose feature must hold: a value that it does not allow fails the task. Others lose the feature. */
  def binding: Set[String]

  /** Those of them whose feature the user asked for, and which may therefore be cast from any type. */
  def declared: Set[String]

  /** Fails on the driver as a task would on opening a file. */
  def verify(): Unit = open(new OutputStream { override def write(byte: Int): Unit = () })

  /** The features that are true of files with these misfits, with a warning for each one that is lost. */
  def featuresDespite(misfits: Set[String]): Features = {
    for (column <- misfits)
      Notices.tell(s"Column '$column' is written without its feature, since some of its values do not fit it.")
    loosened(misfits)
  }

  /** @param misfits the paths of fields, with dots between the names */
  def loosened(misfits: Set[String]): Features = {
    def fields(struct: Features, prefix: String): Features =
      Features(struct.fields.map { case (name, field) => name -> loosen(field, prefix + name) })
    def loosen(feature: Feature, path: String): Feature = feature match {
      case struct: Features => fields(struct, path + ".")
      case list: Feature.ListOf if !misfits(path) => list.copy(element = loosen(list.element, path))
      case list: Feature.ListOf => Feature.ListOf(loosen(list.element, path))
      // It is stored as a time whatever else is lost.
      case Feature.Value(_: DType.Time) => feature
      case Feature.Value(dtype) if misfits(path) => Feature.Value(dtype.inSpark)
      case _ if misfits(path) => loosen(FeatureTypes.plain(feature), path)
      case _ => feature
    }
    fields(features, "")
  }
}
