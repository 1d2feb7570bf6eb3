"""`hf://` paths under callers other than Spark's usual reads and writes."""

from support.hadoop import values
from support.reading import failure
from support.writing import numbers, save


def test_a_source_of_the_second_api_keeps_its_commit(spark, hub, repo_id, repo, second_api):
    hub.put_files(repo_id, {"a.txt": "old"})
    old = spark.read.text(repo)
    assert values(old) == ["old"]
    hub.put_files(repo_id, {"a.txt": "newer"})
    new = spark.read.text(repo)

    assert values(new) == ["newer"]
    assert values(old.where("value != ''")) == ["old"]
    assert failure(old.union(new.where("value != ''")).collect).startswith("[HF_FILE_CHANGED]")


def test_a_job_writes_with_the_configuration_that_it_reads_with(spark, hub, bucket_id, bucket, files):
    hub.put_bucket_files(bucket_id, {"in/a.txt": "a"})
    hadoop, java_class = spark._jvm.org.apache.hadoop, spark._jvm.Class.forName
    job = hadoop.mapreduce.Job.getInstance(spark._jsc.hadoopConfiguration())
    hadoop.mapreduce.lib.input.FileInputFormat.addInputPath(job, files.path(f"{bucket}/in"))
    hadoop.mapreduce.lib.output.FileOutputFormat.setOutputPath(job, files.path(f"{bucket}/out"))
    classes = ("mapreduce.lib.input.TextInputFormat", "io.LongWritable", "io.Text")

    lines = spark._jsc.newAPIHadoopRDD(job.getConfiguration(), *(java_class(f"org.apache.hadoop.{c}") for c in classes))
    lines.saveAsNewAPIHadoopDataset(job.getConfiguration())

    assert files.read(f"{bucket}/out/part-r-00000") == b"0\ta\n"


def test_a_lagging_listing_shows_the_datasets_that_were_written_below_it(spark, files, hub, bucket_id, bucket):
    hub.settings.bucket_listing_lag_seconds = 30
    save(numbers(spark, 0, 2, 1), f"{bucket}/stages/a")
    save(numbers(spark, 2, 4, 1), f"{bucket}/stages/b")

    assert values(spark.read.parquet(f"{bucket}/stages/*/data").select("id")) == [0, 1, 2, 3]
    assert files.call("delete", f"{bucket}/stages", True)
    assert hub.list_bucket_files(bucket_id) == []


def test_one_split_of_a_text_file_fetches_little_of_the_next(spark, hub, bucket_id, bucket, noise):
    hub.put_bucket_files(bucket_id, {"a.txt": "\n".join(noise(5000).hex() for _ in range(800))})
    lines = spark._jsc.textFile(f"{bucket}/a.txt", 4)
    first = spark.sparkContext._gateway.new_array(spark._jvm.int, 1)

    assert len(lines.collectPartitions(first)[0]) == 200
    assert hub.traffic.downloaded("cdn") < 3_000_000


def test_a_later_context_avoids_the_instance_in_hadoops_cache(spark, files, bucket):
    conf, path = spark._jsc.hadoopConfiguration(), files.path(bucket)
    for _ in range(2):
        conf.unset("fs.hf.impl.disable.cache")
        cached = path.getFileSystem(conf)
        assert cached.exists(path)
        assert conf.get("fs.hf.impl.disable.cache") == "true"
    cached.close()
