"""Some lines of a long text, kept as offsets: a string for each takes many times the text."""

from collections.abc import Callable, Iterator, Sequence
from typing import overload

import numpy as np

from ....numeric.arrays import Ints
from ....numeric.chunks import even_slices

_PIECE = 1 << 20  # letters that are split into strings at a time
_AT_A_TIME = 64  # lines; few, since one may be a whole row of a large table


class Lines(Sequence[str]):
    def __init__(self, text: str, places: Ints) -> None:
        """`places` is (lines, 3): each line's number in the text, its start and its end."""
        self._text = text
        self._places = places

    @classmethod
    def of(cls, text: str, wanted: Callable[[str], bool]) -> "Lines":
        found: list[Ints] = []
        start = 0
        number = 1
        while start <= len(text):
            end = text.find("\n", start + _PIECE)
            end = len(text) if end < 0 else end
            lines = text[start:end].split("\n")
            lengths = np.fromiter(map(len, lines), np.int64, len(lines))
            ends = start + np.cumsum(lengths + 1) - 1
            places = np.stack([number + np.arange(len(lines)), ends - lengths, ends], axis=1)
            found.append(places[np.fromiter(map(wanted, lines), bool)].astype(np.uint32))
            start = end + 1
            number += len(lines)
        return cls(text, np.concatenate(found))

    @property
    def numbers(self) -> Ints:
        """Where each line is in the text, counted from 1."""
        return self._places[:, 0]

    @property
    def letter_count(self) -> int:
        return int((self._places[:, 2] - self._places[:, 1]).sum(dtype=np.int64))

    def only(self, chosen: slice) -> "Lines":
        return Lines(self._text, self._places[chosen])

    def text_above(self) -> str:
        return self._text[: self._places[0, 1]]

    def contains(self, letter: str) -> bool:
        """Whether it comes anywhere from the first of these lines on."""
        return self._text.find(letter, self._places[0, 1]) >= 0

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self._text[start:end] for _, start, end in self._places[index].tolist()]
        _, start, end = self._places[index].tolist()
        return self._text[start:end]

    def __iter__(self) -> Iterator[str]:
        for piece in even_slices(len(self), _AT_A_TIME):
            yield from self[piece]
