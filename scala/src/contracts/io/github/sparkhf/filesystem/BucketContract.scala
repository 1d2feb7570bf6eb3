package io.github.sparkhf.filesystem

import java.net.URI

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.FileSystem
import org.apache.hadoop.fs.Path
import org.apache.hadoop.fs.contract.ContractOptions._
import org.apache.hadoop.fs.contract._
import org.junit.runner.Description
import org.junit.runner.JUnitCore
import org.junit.runner.notification.Failure
import org.junit.runner.notification.RunListener

/** What a bucket promises, in the terms of Hadoop's contract tests. Options that are not named here are off. */
final class BucketContract(conf: Configuration) extends AbstractFSContract(conf) {
  private val bucket = sys.props("bucket")

  conf.set("fs.hf.impl", "io.github.sparkhf.HuggingFaceFileSystem")
  Seq(
    IS_BLOBSTORE,
    IS_CASE_SENSITIVE,
    CREATE_VISIBILITY_DELAYED,
    RENAME_CREATES_DEST_DIRS,
    RENAME_RETURNS_FALSE_IF_DEST_EXISTS,
    RENAME_RETURNS_FALSE_IF_SOURCE_MISSING,
    REJECTS_SEEK_PAST_EOF,
    SUPPORTS_GETFILESTATUS,
    SUPPORTS_POSITIONED_READABLE,
    SUPPORTS_SEEK,
    SUPPORTS_STRICT_EXCEPTIONS
  ).foreach(option => conf.setBoolean(getConfKey(option), true))
  conf.setInt(getConfKey(TEST_RANDOM_SEEK_COUNT), 20)

  override def getScheme: String = "hf"

  override def getTestFileSystem: FileSystem = FileSystem.get(new URI(bucket), getConf)

  override def getTestPath: Path = new Path(bucket, "test")
}

/** Run by `tests/filesystem/test_contracts.py`, which brings the Hub. Prints what became of each test. */
object BucketContract {
  def main(names: Array[String]): Unit = {
    val runner = new JUnitCore
    runner.addListener(new RunListener {
      private def report(outcome: String, test: Description) = println(s"@ $outcome ${test.getMethodName}")

      override def testStarted(test: Description): Unit = report("started", test)

      override def testAssumptionFailure(skip: Failure): Unit = report("skipped", skip.getDescription)

      override def testFailure(failure: Failure): Unit = {
        report("failed", failure.getDescription)
        println(failure.getTrace)
      }
    })
    runner.run(names.map(name => Class.forName(s"${getClass.getPackage.getName}.${name}Contract")): _*)
  }
}

class OpenContract extends AbstractContractOpenTest {
  override def createContract(conf: Configuration): AbstractFSContract = new BucketContract(conf)
}

class SeekContract extends AbstractContractSeekTest {
  override def createContract(conf: Configuration): AbstractFSContract = new BucketContract(conf)
}

class StatusContract extends AbstractContractGetFileStatusTest {
  override def createContract(conf: Configuration): AbstractFSContract = new BucketContract(conf)
}

class CreateContract extends AbstractContractCreateTest {
  override def createContract(conf: Configuration): AbstractFSContract = new BucketContract(conf)
}

class RenameContract extends AbstractContractRenameTest {
  override def createContract(conf: Configuration): AbstractFSContract = new BucketContract(conf)
}

class DeleteContract extends AbstractContractDeleteTest {
  override def createContract(conf: Configuration): AbstractFSContract = new BucketContract(conf)
}

class MkdirContract extends AbstractContractMkdirTest {
  override def createContract(conf: Configuration): AbstractFSContract = new BucketContract(conf)
}
