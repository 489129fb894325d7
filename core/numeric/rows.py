"""Named tuples of arrays that share their first axis, handled as tables of rows."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from .arrays import Flags, Ints

Record = TypeVar("Record", bound=tuple)


def rows_of(record: Record, chosen: Ints | Flags | slice) -> Record:
    """The chosen rows of every array in a named tuple."""
    if isinstance(chosen, slice):
        return type(record)(*(values[chosen] for values in record))
    # For rows of several numbers, `take` is many times quicker than indexing.
    rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
    return type(record)(*(values.take(rows, 0) for values in record))


def put_rows(record: Record, chosen: Ints, source: Record) -> None:
    for values, new in zip(record, source, strict=True):
        values[chosen] = new


def joined_rows(*records: Record) -> Record:
    return type(records[0])(*map(np.concatenate, zip(*records, strict=True)))


def mapped(change: Callable[[np.ndarray], np.ndarray], record: Record) -> Record:
    """With the same change made to every array."""
    return type(record)(*map(change, record))
