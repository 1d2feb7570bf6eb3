package io.github.sparkhf.errors

/** For code that can do without a damaged file. It must still fail if the file is only out of reach. */
object BadData {

  /** The result, or nothing if the data is bad. Every other failure is thrown. */
  def orNone[A](read: => A): Option[A] =
    try Some(read)
    catch { case _: DataException => None }
}
