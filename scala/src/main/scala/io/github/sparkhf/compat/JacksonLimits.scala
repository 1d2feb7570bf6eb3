package io.github.sparkhf.compat

import com.fasterxml.jackson.core.JsonFactory

/** Jackson has limits of its own from 2.15, which came with Spark 3.5. They are too low for datasets. */
object JacksonLimits {
  private val Limits = Seq("maxStringLength", "maxNameLength", "maxNestingDepth")

  /** Lifts them, for a caller that enforces its own. */
  def lift(factory: JsonFactory): JsonFactory = {
    for (setter <- classOf[JsonFactory].getMethods.find(_.getName == "setStreamReadConstraints")) {
      val builder = setter.getParameterTypes.head.getMethod("builder").invoke(null)
      for (limit <- builder.getClass.getMethods if Limits.contains(limit.getName))
        limit.invoke(builder, Int.box(Int.MaxValue))
      setter.invoke(factory, builder.getClass.getMethod("build").invoke(builder))
    }
    factory
  }
}
