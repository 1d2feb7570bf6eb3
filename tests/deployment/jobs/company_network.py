"""Goes through the environment's proxy to one mirror, then through the JVM's proxy to another."""

import sys

from pyspark.sql import SparkSession
from steps import failure_of, jars_of, read, round_trip

source, target, second_mirror, untrusted_mirror, jvm_proxy_port = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
round_trip(spark, source, target)
print("jars:", jars_of(spark))
print("untrusted:", failure_of(lambda: read(spark, source, endpoint=untrusted_mirror)))

for name, value in {
    "https.proxyHost": "127.0.0.1",
    "https.proxyPort": jvm_proxy_port,
    "http.nonProxyHosts": "",
}.items():
    spark._jvm.System.setProperty(name, value)
print("second mirror:", len(read(spark, source, endpoint=second_mirror).collect()))
