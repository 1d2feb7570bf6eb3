package io.github.sparkhf.compat

/** What `input_file_name()` and its kin give in this task. Spark keeps the holder private to itself. */
object InputFile {
  private val holder = Class.forName("org.apache.spark.rdd.InputFileBlockHolder")
  private val setter = holder.getMethod("set", classOf[String], classOf[Long], classOf[Long])
  private val unsetter = holder.getMethod("unset")

  def set(path: String, start: Long, length: Long): Unit = setter.invoke(null, path, Long.box(start), Long.box(length))

  def unset(): Unit = unsetter.invoke(null)
}
