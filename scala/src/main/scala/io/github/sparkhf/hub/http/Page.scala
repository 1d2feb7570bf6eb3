package io.github.sparkhf.hub.http

/** What one request gives of a listing. */
final case class Page[A](items: Seq[A], isLast: Boolean)
