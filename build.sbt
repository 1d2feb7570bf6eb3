import com.eed3si9n.jarjarabrams.ShadeRule
import com.eed3si9n.jarjarabrams.Shader

// One source tree, two jars. Each is compiled against the oldest Spark API that has all we use.
val scala212 = "2.12.18"
val scala213 = "2.13.16"
val sparkVersions = Map("2.12" -> "3.5.10", "2.13" -> "4.0.5")

ThisBuild / organization := "io.github.sparkhf"
ThisBuild / version := IO.read(file("VERSION")).trim
ThisBuild / scalaVersion := scala213

Global / initialize := require(
  scala.util.Properties.isJavaAtLeast("17"),
  "Building spark-huggingface needs Java 17 or later, as Spark 4 does. Set JAVA_HOME."
)

// What `spark-submit` passes on Java 17, for the forked unit tests.
val sparkModuleOptions =
  Seq("java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch", "sun.util.calendar")
    .map(name => s"--add-opens=java.base/$name=ALL-UNNAMED")

// A release to Maven Central also needs a homepage, an SCM address and a developer. The project has none yet.
val publishing = Seq(
  description := "Read and write Hugging Face datasets and buckets from Apache Spark",
  licenses := Seq(License.Apache2),
  versionScheme := Some("early-semver"),
  publishTo := Some(MavenCache("dist", (ThisBuild / baseDirectory).value / "dist" / "maven")),
  publishConfiguration := publishConfiguration.value.withOverwrite(true),
  Compile / packageBin / mappings += (ThisBuild / baseDirectory).value / "LICENSE" -> "META-INF/LICENSE",
  // The public API is the root package.
  Compile / doc / sources ~= (_.filter(_.getParentFile.getName == "sparkhf")),
  Compile / doc / dependencyClasspath := (Compile / fullClasspath).value,
  Compile / doc / scalacOptions := Seq("-no-link-warnings")
)

val compiling = Seq(
  crossScalaVersions := Seq(scala212, scala213),
  libraryDependencies += "org.apache.spark" %% "spark-sql" % sparkVersions(scalaBinaryVersion.value) % Provided,
  scalacOptions ++= Seq("-deprecation", "-feature", "-unchecked", "-Xlint", "-Xfatal-warnings"),
  // Scala 2.12 takes a package-private object for unused if its own file does not use it.
  scalacOptions ++= (if (scalaBinaryVersion.value == "2.12") Seq("-Wconf:cat=unused-privates:s") else Nil),
  // Copies of an interface's default methods would link to what older Spark versions lack.
  scalacOptions += "-Xmixin-force-forwarders:false",
  // Spark 3 still runs on Java 8. The jar for Spark 4 must load there too, to say that it is the wrong one.
  // It cannot be held to Java 8's library, since some of Spark 4's API classes are records.
  scalacOptions ++= (
    if (scalaBinaryVersion.value == "2.12") Seq("-release", "8")
    else Seq("-target:8", "-Wconf:msg=-target is deprecated:s")
  )
)

// Spark ships no Brotli decoder. Ours goes into the jar under another name, so it is in no POM and meets no other copy.
val Shaded = config("shaded").hide
val shading = Seq(
  ivyConfigurations += Shaded,
  libraryDependencies += "org.brotli" % "dec" % "0.1.2" % Shaded,
  Compile / unmanagedJars ++= update.value.select(configurationFilter(Shaded.name)).classpath,
  Compile / packageBin / mappings := {
    val (unpacked, renamed) = (crossTarget.value / "shading" / "unpacked", crossTarget.value / "shading" / "renamed")
    update.value.select(configurationFilter(Shaded.name)).foreach(IO.unzip(_, unpacked, (_: String).endsWith(".class")))
    val rule = ShadeRule.rename("org.brotli.**" -> "io.github.sparkhf.shaded.brotli.@1").inAll
    val shade = Shader.bytecodeShader(Seq(rule), verbose = false, skipManifest = true)
    val (classes, others) = (Compile / packageBin / mappings).value.partition(_._2.endsWith(".class"))
    val shaded = for {
      (source, name) <- classes ++ (unpacked ** "*.class").pair(Path.relativeTo(unpacked))
      (bytes, newName) <- shade(IO.readBytes(source), name)
    } yield {
      IO.write(renamed / newName, bytes)
      renamed / newName -> newName
    }
    others ++ shaded
  }
)

// Hadoop's contract tests need the local Hub, so a Python test runs them from this class path.
val contractTests = taskKey[Unit]("Writes the class path of the file system's contract tests")
val contracts = Seq(
  libraryDependencies += ("org.apache.hadoop" % "hadoop-common" % "3.4.1" % Test).classifier("tests").intransitive(),
  // The version that they were compiled against.
  libraryDependencies += "org.assertj" % "assertj-core" % "3.12.2" % Test,
  Test / unmanagedSourceDirectories ++=
    (if (scalaBinaryVersion.value == "2.13") Seq(sourceDirectory.value / "contracts") else Nil),
  contractTests := IO.write(crossTarget.value / "test.classpath", Path.makeString((Test / fullClasspath).value.files))
)

lazy val root = (project in file("."))
  .aggregate(connector)
  .settings(crossScalaVersions := Nil, publish / skip := true)

lazy val connector = (project in file("scala"))
  .settings(
    name := "spark-huggingface",
    // Spark 3.5's POMs lead to a commons-compress whose LZ4 writer, which a test uses, needs a newer commons-lang3.
    libraryDependencies += "org.apache.commons" % "commons-lang3" % "3.17.0" % Test,
    compiling,
    publishing,
    shading,
    contracts,
    libraryDependencies ++= Seq(
      // These ship in every Spark distribution, though spark-sql does not depend on them.
      "org.apache.httpcomponents" % "httpclient" % "4.5.14" % Provided,
      "org.yaml" % "snakeyaml" % "2.0" % Provided,
      "org.scalameta" %% "munit" % "1.0.0" % Test,
      "org.scalameta" %% "munit-scalacheck" % "1.0.0" % Test
    ),
    Test / fork := true,
    Test / javaOptions ++= "-Xmx1g" +: sparkModuleOptions
  )

// It names the source only as a string, so it needs the connector at run time alone.
lazy val example = (project in file("examples/scala")).settings(compiling)
