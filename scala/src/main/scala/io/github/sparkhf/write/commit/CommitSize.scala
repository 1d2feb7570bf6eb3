package io.github.sparkhf.write.commit

import io.github.sparkhf.errors.HubError
import io.github.sparkhf.errors.HuggingFaceException
import io.github.sparkhf.errors.OutcomeUnknown

/** How many operations to put in one commit. It shrinks when the Hub shows that it cannot take so many. */
private final class CommitSize(first: Int) {
  private var most = first
  private var timeouts = 0

  def operations: Int = most

  /** Learns from a failed commit, and tells whether its size was the cause. */
  def shrinksAfter(failure: HuggingFaceException, sent: Int): Boolean = {
    val wasTooLarge = failure match {
      case refusal: HubError => refusal.status == 413 && sent > 1
      case lost: OutcomeUnknown if lost.status.forall(_ == 504) && sent > CommitSize.AlwaysSmall =>
        // One timeout says little about size, and smaller commits spend more of the hourly allowance.
        timeouts += 1
        timeouts > 1
      case _ => false
    }
    if (wasTooLarge) most = sent / 2
    wasTooLarge
  }
}

private object CommitSize {

  /** The Hub advises this many for a commit, so a failure of fewer has another cause. */
  private val AlwaysSmall = 100
}
