package io.github.sparkhf.store

/**
 * What the name of a file in a bucket says of the write that added it, such as `wa2_3f9c0a1b2c4d`.
 *
 * @param depth
 *   how many folders below the bucket's root the write's [[BucketJournal]] is
 */
final case class WriteTag(isAppend: Boolean, depth: Int, id: String) {
  def text: String = s"w${if (isAppend) "a" else "o"}${depth}_$id"
}

object WriteTag {
  private val InName = """(?s).*-w([ao])(\d{1,3})_([0-9a-f]{12})(?:-\w+)?\.(?:parquet|jsonl)""".r
  private val WithoutJournal = """(?s).*-([ado])\d{1,9}r?_([0-9a-f]{12})(?:-\w+)?\.parquet""".r

  def of(path: String): Option[WriteTag] = path match {
    case InName(kind, depth, id) => Some(WriteTag(kind == "a", depth.toInt, id))
    case _ => None
  }

  /** The id in a tag such as `a12_3f9c0a1b2c4d`, which files have that were stored without a journal. */
  def idWithoutJournal(path: String): Option[String] = path match {
    case WithoutJournal(_, id) => Some(id)
    case _ => None
  }
}
