package io.github.sparkhf.filesystem

import org.apache.hadoop.fs.Path

/** A path that keeps its [[View]] alive. An RDD holds on to its paths, but may drop the configuration that listed them. */
private[sparkhf] final class ListedPath(path: Path, val view: String) extends Path(path.toUri)
