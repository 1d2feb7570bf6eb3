// One source tree, two jars. Each is compiled against the oldest Spark API that has all we use.
val scala212 = "2.12.18"
val scala213 = "2.13.16"
val sparkVersions = Map("2.12" -> "3.5.10", "2.13" -> "4.0.5")

ThisBuild / organization := "io.github.sparkhf"
ThisBuild / version := IO.read(file("VERSION")).trim
ThisBuild / scalaVersion := scala213

// What `spark-submit` passes on Java 17, for the forked unit tests.
val sparkModuleOptions =
  Seq("java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch", "sun.util.calendar")
    .map(name => s"--add-opens=java.base/$name=ALL-UNNAMED")

lazy val root = (project in file("."))
  .aggregate(connector)
  .settings(crossScalaVersions := Nil, publish / skip := true)

lazy val connector = (project in file("scala"))
  .settings(
    name := "spark-huggingface",
    crossScalaVersions := Seq(scala212, scala213),
    libraryDependencies ++= Seq(
      "org.apache.spark" %% "spark-sql" % sparkVersions(scalaBinaryVersion.value) % Provided,
      // These ship in every Spark distribution, though spark-sql does not depend on them.
      "org.apache.httpcomponents" % "httpclient" % "4.5.14" % Provided,
      "org.yaml" % "snakeyaml" % "2.0" % Provided,
      "org.scalameta" %% "munit" % "1.0.0" % Test,
      "org.scalameta" %% "munit-scalacheck" % "1.0.0" % Test
    ),
    scalacOptions ++= Seq("-deprecation", "-feature", "-unchecked", "-Xlint", "-Xfatal-warnings"),
    scalacOptions ++= Seq("-release", if (scalaBinaryVersion.value == "2.12") "8" else "17"),
    Test / fork := true,
    Test / javaOptions ++= "-Xmx1g" +: sparkModuleOptions
  )
