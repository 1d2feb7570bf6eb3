package io.github.sparkhf.common

import java.util.{ArrayList => JavaArrayList}
import java.util.{Iterator => JavaIterator}
import java.util.{List => JavaList}
import java.util.{Map => JavaMap}

/** Java conversions: Scala 2.12 and 2.13 share no converter that compiles without a warning on both. */
object Collections {
  def fromJava[A](items: JavaIterator[A]): Vector[A] = {
    val result = Vector.newBuilder[A]
    while (items.hasNext) result += items.next()
    result.result()
  }

  def fromJava[A](items: java.lang.Iterable[A]): Vector[A] = fromJava(items.iterator)

  def fromJava[K, V](map: JavaMap[K, V]): Map[K, V] =
    fromJava(map.entrySet).map(entry => entry.getKey -> entry.getValue).toMap

  def toJava[A](items: Iterable[A]): JavaList[A] = {
    val result = new JavaArrayList[A]()
    items.foreach(result.add)
    result
  }
}
