"""Named tuples of arrays that share their first axis, handled as tables of rows."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from ..numeric.arrays import Flags, Ints

Record = TypeVar("Record", bound=tuple[Any, ...])


def select(record: Record, rows: Ints | Flags) -> Record:
    """`take` is several times quicker than indexing, on arrays with more than one axis."""
    chosen = np.flatnonzero(rows) if rows.dtype == bool else rows
    return type(record)(*(values.take(chosen, 0) for values in record))


def stacked(records: Iterable[Record]) -> Record:
    """End to end. There is at least one."""
    listed = list(records)
    return type(listed[0])(*map(np.concatenate, zip(*listed, strict=True)))
