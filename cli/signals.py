"""The signals that ask a command to stop: Ctrl+C, a scheduler's, and a terminal that closes."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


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


def interrupt() -> None:
    """As Ctrl+C does, so that drafts are cleared away."""
    raise KeyboardInterrupt
