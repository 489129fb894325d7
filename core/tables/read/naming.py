"""What a message calls a hint: its name in Python, its flag in a shell, its label in a dialog."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_words: ContextVar[Mapping[str, str] | None] = ContextVar("words", default=None)


def called(word: str) -> str:
    """The name of a hint, or one of its choices, as the present user knows it."""
    return (_words.get() or {}).get(word, word)


@contextmanager
def hints_called(words: Mapping[str, str]) -> Iterator[None]:
    token = _words.set(words)
    try:
        yield
    finally:
        _words.reset(token)
