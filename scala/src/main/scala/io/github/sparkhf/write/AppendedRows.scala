package io.github.sparkhf.write

import org.apache.spark.sql.DataFrame

import io.github.sparkhf.write.edit.EditJob
import io.github.sparkhf.write.job.PreparedWrite
import io.github.sparkhf.write.task.WrittenFile

private[sparkhf] object AppendedRows {

  /** Stores the rows that an edit appends, in a Spark job. Publishes nothing. */
  def store(job: EditJob, description: String, rows: DataFrame): Seq[WrittenFile] = {
    var stored = Seq.empty[WrittenFile]
    val write = new HuggingFaceWrite(description, job.partitionBy, () => job.taskWriters, files => stored = files)
    PreparedWrite.run(job.target, write, rows)
    stored
  }
}
