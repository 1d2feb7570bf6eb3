package io.github.sparkhf.streaming

import scala.collection.mutable

import io.github.sparkhf.store.WriteTag

/**
 * How the files of a dataset differ from those that a stream knew.
 *
 * @param renamed
 *   the known files whose content has moved, each with where it is now
 * @param gone
 *   the known files whose content is gone
 * @param fresh
 *   the files whose content is new
 */
private final case class Comparison(
    renamed: Map[ListedFile, ListedFile],
    gone: Vector[Unread],
    fresh: Vector[ListedFile]
)

private object Comparison {

  /** A file that only changed its name is not new: `pyspark_huggingface` renames every shard when it appends. */
  def of(known: Vector[Unread], now: Vector[ListedFile]): Comparison = {
    val (isPresent, wasKnown) = (now.toSet, known.map(_.file).toSet)
    val appeared = now.filterNot(wasKnown)
    // The rows of an append are new, even if they equal those of a file that is gone.
    val knownWrites = known.flatMap(entry => WriteTag.of(entry.file.path)).toSet
    val (appended, others) =
      appeared.partition(file => WriteTag.of(file.path).exists(tag => tag.isAppend && !knownWrites(tag)))
    val newNames = others.groupBy(_.content).map { case (content, files) => content -> mutable.Queue(files: _*) }
    val (renamed, gone) = (Map.newBuilder[ListedFile, ListedFile], Vector.newBuilder[Unread])
    for (entry <- known if !isPresent(entry.file)) newNames.get(entry.file.content) match {
      case Some(names) if names.nonEmpty => renamed += entry.file -> names.dequeue()
      case _ => gone += entry
    }
    Comparison(renamed.result(), gone.result(), appeared.filter(newNames.values.flatten.toSet ++ appended))
  }
}
