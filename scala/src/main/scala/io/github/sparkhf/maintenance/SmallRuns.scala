package io.github.sparkhf.maintenance

/** Chooses the files to join. One is small if it has less than half of `maxBytes`, so any two of them fit together. */
private final class SmallRuns(maxBytes: Long) {

  /** The runs of two or more small neighbours that have the same key, each of at most `maxBytes`. */
  def of[A](files: Seq[A])(size: A => Long, key: A => Any): Vector[Vector[A]] = {
    val runs = Vector.newBuilder[Vector[A]]
    var run = Vector.empty[A]
    var bytes = 0L
    def endRun(): Unit = {
      if (run.size > 1) runs += run
      run = Vector.empty
      bytes = 0
    }
    for (file <- files) {
      val isSmall = size(file) < maxBytes / 2
      if (run.nonEmpty && (!isSmall || bytes + size(file) > maxBytes || key(file) != key(run.head))) endRun()
      if (isSmall) {
        run :+= file
        bytes += size(file)
      }
    }
    endRun()
    runs.result()
  }
}
