"""A sorted index over file paths, so that a page of a listing costs no more than its length."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable

_LAST_CHARACTER = "\U0010ffff"


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


class Tree:
    def __init__(self, files: Iterable[str]) -> None:
        children: dict[str, list[str]] = defaultdict(list, {"": []})
        for path in files:
            while True:
                parent = parent_of(path)
                known = parent in children
                children[parent].append(path)
                if known:
                    break
                path = parent
        # Every folder, the root as "", with the full paths of what it holds.
        self.folders = {folder: sorted(paths) for folder, paths in children.items()}
        self._everything = sorted(path for paths in self.folders.values() for path in paths)

    def page(self, prefix: str, recursive: bool, after: str, size: int) -> tuple[list[str], bool]:
        """Files and folders whose path starts with `prefix`, and whether more of them follow."""
        paths = self._everything if recursive else self.folders.get(parent_of(prefix), [])
        start = max(bisect_left(paths, prefix), bisect_right(paths, after))
        stop = bisect_left(paths, prefix + _LAST_CHARACTER)
        return paths[start : min(stop, start + size)], start + size < stop
