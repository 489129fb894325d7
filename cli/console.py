"""Results to stdout, problems to stderr, and a progress bar where someone is watching."""

import io
import os
import re
import shutil
import sys
from typing import TextIO

EXIT_OK, EXIT_PROBLEMS, EXIT_FAILED = range(3)
_BAR_WIDTH = 24
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def tolerate_any_text() -> None:
    """A name that the console cannot encode must not end a run."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def without_controls(text: str) -> str:
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def _write(stream: TextIO, text: str) -> None:
    try:
        print(without_controls(text), file=stream, flush=True)
    except BrokenPipeError:
        # The reader has gone, as `head` does; the files still have to be done.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(text: str) -> None:
    _write(sys.stdout, text)


def say_problem(text: str) -> None:
    _write(sys.stderr, text)


class ProgressBar:
    def __init__(self, total: int, wanted: bool) -> None:
        self._total, self._shown = total, ""
        self._enabled = wanted and sys.stderr.isatty()

    def show(self, done: int, working_on: str) -> None:
        filled = _BAR_WIDTH * done // self._total
        bar = f"[{'#' * filled:-<{_BAR_WIDTH}}] {done}/{self._total} {working_on}"
        self._draw(without_controls(bar)[: shutil.get_terminal_size().columns - 1])

    def clear(self) -> None:
        self._draw("")

    def _draw(self, text: str) -> None:
        if self._enabled and text != self._shown:
            sys.stderr.write(f"\r{' ' * len(self._shown)}\r{text}")
            sys.stderr.flush()
            self._shown = text
