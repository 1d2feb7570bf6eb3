package io.github.sparkhf.store.cache

/** The bytes of a file from `start` up to, but without, `end`. */
final case class Span(start: Long, end: Long) {
  def length: Int = Math.toIntExact(end - start)

  private[cache] def within(other: Span): Span = Span(math.max(start, other.start), math.min(end, other.end))

  /** What is left without the `others`, which overlap this span and are in order. */
  private[cache] def without(others: Seq[Span]): Vector[Span] = {
    val starts = start +: others.map(_.end)
    val ends = others.map(_.start) :+ end
    starts.zip(ends).collect { case (from, until) if from < until => Span(from, until) }.toVector
  }
}
