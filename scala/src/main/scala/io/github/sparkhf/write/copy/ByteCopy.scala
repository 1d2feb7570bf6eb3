package io.github.sparkhf.write.copy

import org.apache.commons.io.IOUtils
import org.apache.spark.sql.SparkSession

import io.github.sparkhf.auth.Cancellable
import io.github.sparkhf.common.Background
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.hub.upload.StoredObject
import io.github.sparkhf.hub.upload.Uploader
import io.github.sparkhf.prefetch.PartInput
import io.github.sparkhf.store.DataFile
import io.github.sparkhf.store.FileSource

/** Downloads files and uploads them again, without looking into them. */
private object ByteCopy {

  /** So few bytes take less time than starting a job. */
  private val MostOnDriver = 16L << 20
  private val BufferBytes = 1 << 20
  private val TasksPerCore = 4

  private val copiers = new Background("bytes", 8)

  /** Gives the content of each file, in order. */
  def upload(spark: SparkSession, source: FileSource, files: Seq[DataFile], uploader: Uploader): Seq[StoredObject] =
    if (files.isEmpty) Nil
    else if (files.map(_.size).sum <= MostOnDriver) Cancellable(copiers.map(files)(copy(source, _, uploader)))
    else {
      val tasks = math.min(files.size, spark.sparkContext.defaultParallelism * TasksPerCore)
      val copies = spark.sparkContext.parallelize(files, tasks).map(copy(source, _, uploader))
      HuggingFaceException.unwrapping(copies.collect().toVector)
    }

  private def copy(source: FileSource, file: DataFile, uploader: Uploader): StoredObject =
    PartInput.using(source, cautious = false) { input =>
      val upload = input.closeWithPart(uploader.start(input.traffic))
      IOUtils.copy(input.stream(file), upload, BufferBytes)
      upload.finish()
    }
}
