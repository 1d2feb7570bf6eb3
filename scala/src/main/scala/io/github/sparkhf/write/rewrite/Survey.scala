package io.github.sparkhf.write.rewrite

import java.io.InputStream
import java.nio.ByteOrder

import scala.collection.mutable

import org.apache.parquet.format.Type
import org.apache.spark.unsafe.types.UTF8String

import io.github.sparkhf.errors.RewriteErrors
import io.github.sparkhf.formats.parquet.RowGroup
import io.github.sparkhf.formats.parquet.SchemaNode
import io.github.sparkhf.hub.http.Traffic
import io.github.sparkhf.types.DType

/**
 * What an edit leaves of a categorical column, each of whose chunks lists the values of the whole column.
 *
 * @param stays
 *   whether a category may stay in the dictionaries, since a row of the new file has it
 * @param losesSome
 *   whether a chunk lists a value that may not stay, so that even those without an edit must be encoded again
 */
private final case class Categories(stays: UTF8String => Boolean, losesSome: Boolean)

/** Reads some columns of an old file ahead of its rewrite, for what its footer cannot tell. */
private final class Survey(job: RewriteJob, old: OldFile, traffic: Traffic) {

  def categories(leaf: StoredLeaf, edits: EditList): Categories =
    if (leaf.old.kind.stored != Type.BYTE_ARRAY) Categories(_ => false, losesSome = true)
    else {
      // Only the first dictionary is held, so that memory does not grow with the file.
      val listed, unused = mutable.Set.empty[UTF8String]
      var listsOthers = false
      val updates = leaf.updates.map(_())
      foreachChunk(leaf.old) { (group, pages) =>
        val chunk = new OldChunk(leaf.old, group, pages)
        if (listed.isEmpty) {
          listed ++= chunk.dictionary.map(_.copy())
          unused ++= listed
        } else listsOthers ||= !chunk.dictionary.forall(listed)
        if (unused.nonEmpty) chunk.foreachRow {
          updates match {
            case Some(changes) if edits.updated.get(chunk.row) =>
              val values = changes.at(chunk.row).values
              for (index <- 0 until values.size) unused -= OldChunk.bytesOf(values, index)
            case _ => if (!edits.deleted.get(chunk.row)) chunk.foreachBytesInRow(unused -= _)
          }
        }
      }
      Categories(listed.diff(unused), losesSome = listsOthers || unused.nonEmpty)
    }

  /** Those of these columns whose values Spark sees rounded. */
  def withNanoseconds(columns: Seq[String]): Seq[String] = old.footer.schema.root.fields.collect {
    case (name, node) if columns.contains(name) && node.leaves.exists(hasNanoseconds) => name
  }

  /** Refuses to let these columns pass through Spark's values if that would round them. */
  def checkKeepsNanoseconds(columns: Seq[String]): Unit =
    for (column <- withNanoseconds(columns)) throw RewriteErrors.losesNanoseconds(old.file.path, column)

  /** INT96 can hold nanoseconds, but most of it was written by Spark, so there the values decide. */
  private def hasNanoseconds(leaf: SchemaNode.Leaf): Boolean =
    if (leaf.kind.stored != Type.INT96) StoredLeaf.countsNanoseconds(leaf.kind)
    else {
      var isFound = false
      foreachChunk(leaf) { (group, pages) =>
        val chunk = new OldChunk(leaf, group, pages)
        if (!isFound) chunk.foreachRow(chunk.foreachBytesInRow(isFound ||= Survey.isFinerThanSpark(_)))
      }
      isFound
    }

  private def foreachChunk(leaf: SchemaNode.Leaf)(visit: (RowGroup, InputStream) => Unit): Unit =
    job.reading(old.file) {
      job.withInput(traffic) { input =>
        val groups = old.footer.rowGroups
        val streams = input.plan(old.file, groups.map(group => Seq(Seq(group.range(leaf.column)))), old.footer.tail)
        input.markPlanned()
        for ((group, pages) <- groups.zip(streams.flatten)) {
          visit(group, pages)
          pages.close()
        }
      }
    }
}

private object Survey {
  private def isFinerThanSpark(int96: UTF8String): Boolean = {
    val nanosOfDay = int96.getByteBuffer.order(ByteOrder.LITTLE_ENDIAN).getLong
    nanosOfDay % DType.Micros.nanos != 0
  }
}
