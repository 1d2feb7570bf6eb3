import org.apache.spark.sql.SparkSession;

/** The round trip, from Java. */
public class CopyRows {
  public static void main(String[] paths) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    spark.read().format("huggingface").load(paths[0]).filter("label = 1").write().format("huggingface").save(paths[1]);
    System.out.println("splits: " + spark.read().format("huggingface").option("list_splits", true).load(paths[1]).count());
  }
}
