import org.apache.spark.sql.SparkSession

/**
 * Publishes the rows of a Hub dataset that meet a condition as a new dataset.
 *
 * {{{
 * spark-submit --packages io.github.sparkhf:spark-huggingface_2.13:<version> --class FilterDataset example.jar \
 *   stanfordnlp/imdb "label = 1" username/imdb-positive
 * }}}
 */
object FilterDataset {
  def main(args: Array[String]): Unit = args match {
    case Array(source, condition, target) =>
      val spark = SparkSession.builder().appName("Filter a dataset").getOrCreate()
      val rows = spark.read.format("huggingface").load(source)
      rows.filter(condition).write.format("huggingface").save(target)
      println(s"Published ${spark.read.format("huggingface").load(target).count()} rows to $target")
      spark.stop()
    case _ =>
      sys.error("Usage: FilterDataset SOURCE CONDITION TARGET")
  }
}
