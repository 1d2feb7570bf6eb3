package io.github.sparkhf.dataset

import io.github.sparkhf.errors.HuggingFaceException

/** The dataset lacks the config, the split or its files. To a catalog or a stream that need not be a failure. */
final class NoSuchData(message: String) extends HuggingFaceException(message)

/** The dataset has several configs, and none was chosen. */
final class NoDefaultConfig(message: String) extends HuggingFaceException(message)
