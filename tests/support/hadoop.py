"""Hadoop's own interface to `hf://`, as a Scala program or another library would use it."""


class HadoopFiles:
    """Each method takes paths as text."""

    def __init__(self, spark):
        self._jvm, self._conf = spark._jvm, spark._jsc.hadoopConfiguration()

    def call(self, method, address, *arguments):
        path = self.path(address)
        return getattr(path.getFileSystem(self._conf), method)(path, *arguments)

    def path(self, address):
        return self._jvm.org.apache.hadoop.fs.Path(address)

    def names(self, address):
        return [status.getPath().getName() for status in self.call("listStatus", address)]

    def read(self, address):
        stream = self.call("open", address)
        try:
            return bytes(self._jvm.org.apache.commons.io.IOUtils.toByteArray(stream))
        finally:
            stream.close()

    def write(self, address, content):
        stream = self.call("create", address)
        stream.write(content)
        stream.close()


def contents(spark, *paths, **options):
    """The bytes of each file, by its path as Spark shows it."""
    rows = spark.read.format("binaryFile").options(**options).load(list(paths)).collect()
    return {row.path: bytes(row.content) for row in rows}


def values(df):
    return sorted(row[0] for row in df.collect())
