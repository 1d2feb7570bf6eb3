package io.github.sparkhf.formats.arrow

import java.nio.ByteBuffer

/**
 * One field's share of a batch.
 *
 * @param buffers
 *   none if the field is not wanted
 * @param storedBytes
 *   of all its buffers, wanted or not
 */
private final class ArrowArray(
    val length: Long,
    val nullCount: Long,
    val buffers: IndexedSeq[ByteBuffer],
    val storedBytes: Long
)

/** @param dictionaries for each encoded field, the batch that holds its values */
private final class ArrowBatch(
    val rows: Long,
    val arrays: Map[ArrowField, ArrowArray],
    val dictionaries: Map[ArrowField, ArrowBatch],
    val dictionaryOf: Option[ArrowField],
    val storedBytes: Long
)
