package io.github.sparkhf.common

import java.util.concurrent.CompletableFuture
import java.util.concurrent.ExecutionException
import java.util.concurrent.Executor
import java.util.concurrent.Future
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.ScheduledThreadPoolExecutor
import java.util.concurrent.ThreadFactory
import java.util.concurrent.ThreadPoolExecutor
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicInteger

/** A bounded pool of daemon threads that end when idle. Work in a pool must not wait for other work in that pool. */
final class Background(name: String, threads: Int) {
  private val pool: Executor = {
    val queue = new LinkedBlockingQueue[Runnable]()
    val executor =
      new ThreadPoolExecutor(
        threads,
        threads,
        Background.IdleSeconds,
        TimeUnit.SECONDS,
        queue,
        Background.daemons(name)
      )
    executor.allowCoreThreadTimeOut(true)
    executor
  }

  /** Starts the work. Cancelling the future before its turn skips it. */
  def submit[A](work: => A): CompletableFuture[A] = CompletableFuture.supplyAsync(() => work, pool)

  /** Maps in parallel and in order. The first failure is thrown, and work not yet begun is dropped. */
  def map[A, B](items: Iterable[A])(work: A => B): Vector[B] = {
    val futures = items.toVector.map(item => submit(work(item)))
    try futures.map(Background.await(_))
    finally futures.foreach(_.cancel(false))
  }
}

object Background {
  private val IdleSeconds = 3L

  /** For the driver's parallel Hub calls. */
  lazy val driver: Background = new Background("driver", 32)

  /** For checks that take no time. */
  lazy val timer: ScheduledThreadPoolExecutor = {
    val executor = new ScheduledThreadPoolExecutor(1, daemons("timer"))
    executor.setRemoveOnCancelPolicy(true)
    executor.setKeepAliveTime(1, TimeUnit.SECONDS)
    executor.allowCoreThreadTimeOut(true)
    executor
  }

  private def daemons(name: String): ThreadFactory = {
    val count = new AtomicInteger()
    work => {
      val thread = new Thread(work, s"huggingface-$name-${count.incrementAndGet()}")
      thread.setDaemon(true)
      thread
    }
  }

  /** The result, or the work's own exception. */
  def await[A](future: Future[A]): A =
    try future.get()
    catch { case wrapped: ExecutionException => throw wrapped.getCause }
}
