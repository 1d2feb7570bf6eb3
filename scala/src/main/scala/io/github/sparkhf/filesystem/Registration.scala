package io.github.sparkhf.filesystem

import java.net.URLClassLoader
import java.nio.charset.StandardCharsets.UTF_8
import java.util.UUID

import scala.util.control.NonFatal

import org.apache.commons.io.FileUtils
import org.apache.commons.io.IOUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.FileSystem
import org.apache.hadoop.fs.UnsupportedFileSystemException
import org.apache.spark.SparkContext
import org.apache.spark.sql.SQLContext
import org.apache.spark.sql.sources.BaseRelation
import org.apache.spark.sql.sources.RelationProvider

import io.github.sparkhf.auth.ClientCalls
import io.github.sparkhf.common.Collections
import io.github.sparkhf.compat.FileScans
import io.github.sparkhf.compat.Sessions

/**
 * Tells Hadoop about the file system. The jar has no service file, since that would replace any other library's `hf`
 * file system by the order of the class path, and is read only once, which may be before the jar is added.
 */
object Registration {
  private[sparkhf] val NoCacheSetting = "fs.hf.impl.disable.cache"

  private val ClassSetting = "fs.hf.impl"
  private val ClassName = "io.github.sparkhf.HuggingFaceFileSystem"

  /** Called by the Python package. It leaves the scheme to any library that has it. */
  def register(context: SparkContext): Unit = context.hadoopConfiguration.synchronized {
    val conf = context.hadoopConfiguration
    if (conf.get(ClassSetting) == null && !hasService(conf))
      conf.set(ClassSetting, lateService(conf).getOrElse(ClassName))
    if (conf.get(ClassSetting) == ClassName) {
      avoidCache(conf)
      if (conf.getClassLoader.getResource(ClassName.replace('.', '/') + ".class") == null) addJar(conf)
      // If Hadoop loads another copy of these classes, that copy starts itself when it is first used.
      if (conf.getClassByName(ClassName).getClassLoader eq getClass.getClassLoader) Driver.start()
    }
  }

  /** An instance serves one login and one load, whereas Hadoop's cache would give it to every later caller. */
  private[sparkhf] def avoidCache(conf: Configuration): Unit =
    for (each <- conf +: FileScans.activeContext.map(_.hadoopConfiguration).toSeq) each.setBoolean(NoCacheSetting, true)

  /** Hadoop cannot see a jar that a client has uploaded to its Spark Connect session, which also deletes it. */
  private def addJar(conf: Configuration): Unit = {
    val copy = Sessions.scratchFolder.resolve(s"spark-huggingface-${UUID.randomUUID()}.jar")
    FileUtils.copyURLToFile(getClass.getProtectionDomain.getCodeSource.getLocation, copy.toFile)
    conf.setClassLoader(new URLClassLoader(Array(copy.toUri.toURL), conf.getClassLoader))
  }

  private def hasService(conf: Configuration): Boolean =
    try FileSystem.getFileSystemClass(HubPath.Scheme, conf) != null
    catch { case _: UnsupportedFileSystemException => false }

  /** Hadoop reads the service files before `--jars` and `--packages` are added, and so misses a library in those. */
  private def lateService(conf: Configuration): Option[String] = {
    val files = conf.getClassLoader.getResources(s"META-INF/services/${classOf[FileSystem].getName}")
    val texts = Collections.fromJava(java.util.Collections.list(files).iterator).map(IOUtils.toString(_, UTF_8))
    texts.flatMap(_.split('\n')).map(_.takeWhile(_ != '#').trim).filter(_.nonEmpty).find(servesHf(conf, _))
  }

  private def servesHf(conf: Configuration, className: String): Boolean =
    try
      conf.getClassByName(className).getConstructor().newInstance().asInstanceOf[FileSystem].getScheme == HubPath.Scheme
    catch { case NonFatal(_) | _: LinkageError => false }
}

/** A Spark Connect client registers the file system by asking for this source's schema. */
final class RegistrationCall extends RelationProvider {
  override def createRelation(context: SQLContext, parameters: Map[String, String]): BaseRelation = {
    val answer = new ClientCalls().createRelation(context, parameters)
    Registration.register(context.sparkContext)
    answer
  }
}
