"""A command at its terminal: results, problems, a progress bar, and the signals that stop it."""

import io
import os
import re
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

EXIT_OK, EXIT_PROBLEMS, EXIT_FAILED = range(3)
_BAR_WIDTH = 24
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")

_failures: list[str] = []  # that did not stop the present command

# Ctrl+C, a scheduler's, and a terminal that closes.
_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def run_command(command: Callable[[], int]) -> int:
    """Its exit status. Whatever becomes of the console, the command is done to its end."""
    _failures.clear()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # for names that it cannot encode
    try:
        with on_stop(_interrupt):
            status = command()
    except SystemExit as stop:
        status = int(stop.code or 0)
    except KeyboardInterrupt:
        say_problem("terrain-snap: Interrupted.")
        status = EXIT_FAILED
    with writing_to(sys.stdout):
        pass  # what argparse left in the buffer
    return EXIT_FAILED if _failures else status


def without_controls(text: str) -> str:
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


@contextmanager
def writing_to(stream: TextIO) -> Iterator[None]:
    """After a failure the stream is shut off, since the files still have to be done."""
    try:
        yield
        stream.flush()
    except OSError as error:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), stream.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader may leave, as `head` does
            say_failure(f"Cannot write the output ({error.strerror}), so some of it is lost.")


def _write(stream: TextIO, text: str) -> None:
    with writing_to(stream):
        print(without_controls(text), file=stream)


def say(text: str) -> None:
    _write(sys.stdout, text)


def say_problem(text: str) -> None:
    _write(sys.stderr, text)


def say_failure(text: str) -> None:
    """The command goes on, and then exits as one that failed."""
    _failures.append(text)
    say_problem(f"terrain-snap: {text}")


class ProgressBar:
    def __init__(self, total: int, wanted: bool) -> None:
        self._total = total
        self._shown = ""
        self._enabled = wanted and sys.stderr.isatty()

    def show(self, done: int, working_on: str) -> None:
        filled = _BAR_WIDTH * done // self._total
        bar = f"[{'#' * filled:-<{_BAR_WIDTH}}] {done}/{self._total} {working_on}"
        self._draw(without_controls(bar)[: shutil.get_terminal_size().columns - 1])

    def clear(self) -> None:
        self._draw("")

    def _draw(self, text: str) -> None:
        if self._enabled and text != self._shown:
            with writing_to(sys.stderr):
                sys.stderr.write(f"\r{' ' * len(self._shown)}\r{text}")
            self._shown = text


@contextmanager
def on_stop(act: Callable[[], None]) -> Iterator[None]:
    with ExitStack() as undo:
        for number in _STOPS if threading.current_thread() is threading.main_thread() else ():
            if number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN:
                continue  # under nohup
            before = signal.signal(number, lambda *_: act())
            # None stands for Blender's own handler, which Python cannot put back.
            undo.callback(signal.signal, number, signal.SIG_DFL if before is None else before)
        yield


def _interrupt() -> None:
    """As Ctrl+C does, so that drafts are cleared away."""
    raise KeyboardInterrupt
