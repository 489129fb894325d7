"""Work in pieces that fit the processor's cache, on a few threads."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

from .arrays import Ints

# Long enough that numpy's call overhead and the hand-over of the GIL vanish.
CHUNK = 1 << 16
# The Python between numpy calls is serial, so more threads only queue for the GIL.
_MOST_THREADS = 4
THREADS_VARIABLE = "TERRAIN_SNAP_THREADS"
_this_thread = threading.local()

Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use, which in a container are fewer than the machine's."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count() -> int:
    wanted = os.environ.get(THREADS_VARIABLE, "")
    return min(int(wanted) if wanted.isdecimal() and int(wanted) else core_count(), _MOST_THREADS)


def even_slices(count: int, size: int = CHUNK) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def weighted_slices(weights: Ints, budget: int) -> Iterator[slice]:
    """Consecutive slices that each weigh about `budget`, plus at most one item."""
    if len(weights):
        total = np.cumsum(weights, dtype=np.int64)
        cuts = np.searchsorted(total, np.arange(budget, total[-1], budget), side="right")
        for start, stop in pairwise(sorted({0, *cuts.tolist(), len(weights)})):
            yield slice(start, stop)


def in_parallel(work: Callable[[slice], Result], pieces: Sequence[slice]) -> list[Result]:
    """Results in order. NaN is our value for a miss, so numpy's warnings about it are off."""

    def quietly(piece: slice) -> Result:
        with np.errstate(all="ignore"):
            return work(piece)

    threads = min(thread_count(), len(pieces))
    if threads <= 1 or hasattr(_this_thread, "is_worker"):
        return [quietly(piece) for piece in pieces]
    with ThreadPoolExecutor(
        threads, initializer=setattr, initargs=(_this_thread, "is_worker", True)
    ) as pool:
        return list(pool.map(quietly, pieces))
