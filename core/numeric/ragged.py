"""Groups of unequal length, held as flat arrays with a sorted array of owners."""

from collections.abc import Iterable

import numpy as np

from .arrays import Floats, Ints

# np.repeat pays for each group, and holds the GIL. Counting pays for each member, and does not.
_MANY_GROUPS = 1000
_SHORT_GROUP = 8


def owners(counts: Ints, ends: Ints) -> Ints:
    """Each group's number, once for each of its members. `ends` is the running sum of `counts`."""
    if len(counts) < _MANY_GROUPS or ends[-1] > _SHORT_GROUP * len(counts):
        return np.repeat(np.arange(len(counts)), counts)
    ending_here = np.bincount(ends)[:-1]
    return np.cumsum(ending_here, out=ending_here)


def expand(first: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """(owner, value) for every value in first[i] .. first[i] + counts[i] - 1."""
    ends = np.cumsum(counts, dtype=np.intp)
    owner = owners(counts, ends)
    value = (first - ends + counts).take(owner, mode="clip")  # the quickest mode; all are in range
    value += np.arange(len(owner))
    return owner, value


def run_starts(owner: Ints) -> Ints:
    is_start = np.ones(len(owner), bool)
    np.not_equal(owner[1:], owner[:-1], out=is_start[1:])
    return np.flatnonzero(is_start)


def group_max(owner: Ints, values: Floats, count: int) -> Floats:
    """The largest value of each of `count` owners, ignoring NaN; -inf for one with none."""
    best = np.full(count, -np.inf)
    if len(owner):
        starts = run_starts(owner)
        best[owner[starts]] = np.fmax(np.fmax.reduceat(values, starts), -np.inf)
    return best


def group_argmax(owner: Ints, values: Floats) -> Ints:
    """The position of the first largest value, for each owner that is present."""
    starts = run_starts(owner)
    if len(starts) == len(owner):
        return starts
    best = np.zeros(int(owner[-1]) + 1)
    best[owner[starts]] = np.fmax.reduceat(values, starts)
    winners = np.flatnonzero(values == best.take(owner))
    return winners[run_starts(owner[winners])]


def stable_order(keys: Ints) -> Ints:
    """argsort for keys below 2**32, in linear time: numpy radix-sorts 16-bit keys only."""
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    high = (keys >> 16).astype(np.uint16)
    return order.take(np.argsort(high.take(order), kind="stable")) if high.any() else order


def joined_pairs(batches: Iterable[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    """Batches of (owner, value), end to end. There may be none."""
    nothing = np.empty(0, np.intp)
    owners, values = zip((nothing, nothing), *batches, strict=True)
    return np.concatenate(owners), np.concatenate(values)
