"""Runs with a jar on the command line and with the Python package."""

import sys

from pyspark.sql import SparkSession
from steps import jars_of, round_trip

spark = SparkSession.builder.getOrCreate()
round_trip(spark, *sys.argv[1:])
print("jars:", jars_of(spark))
