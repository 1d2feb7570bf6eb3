"""What the jobs in this folder share. None of it imports spark_huggingface."""


def read(spark, source, **options):
    return spark.read.format("huggingface").options(**options).load(source)


def round_trip(spark, source, target, **options):
    read(spark, source, **options).filter("label = 1").write.format("huggingface").options(**options).save(target)


def failure_of(action):
    try:
        action()
    except Exception as error:
        return str(error)
    raise AssertionError("It should have failed")


def jars_of(spark):
    """The names of the jars that Spark sends to executors."""
    return [url.rsplit("/", 1)[1] for url in spark._jsc.sc().listJars().mkString(" ").split()]
