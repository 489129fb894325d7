"""Starting worker processes. It imports nothing heavy, so that the first can start at once.

Blender takes longer to load than this package and its flags do, and both can load side by side.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_LEVEL_COMMANDS = ("snap", "check", "export", "drape", "grade", "restore")
# With these, no worker is needed, or its output is to go elsewhere.
_WITHOUT_HEAD_START = {"-h", "--help", "-v", "--verbose"}


def running_blender() -> str:
    """The executable that we are inside; empty in plain Python, also with the bpy module."""
    bpy = sys.modules.get("bpy")
    return str(bpy.app.binary_path) if bpy else ""


def has_blender() -> bool:
    return "bpy" in sys.modules or importlib.util.find_spec("bpy") is not None


def _worker_command() -> list[str]:
    script = str(Path(__file__).with_name("worker_start.py"))
    package = __name__.rsplit(".", 3)[0]
    if not running_blender():
        return [sys.executable, "-P", script, package, ""]
    # With factory settings, Blender does not look for the wheels that came with the extension.
    library = importlib.util.find_spec("tifffile")
    wheels = str(Path(library.origin).parents[1]) if library and library.origin else ""
    flags = ["-b", "--factory-startup", "-noaudio", "--python", script]
    return [running_blender(), *flags, "--", package, wheels]


class Launcher:
    """Each worker gets a numbered folder, and waits for a byte on its stdin to look in it."""

    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._scratch = tempfile.TemporaryDirectory(
            prefix="terrain-snap-", ignore_cleanup_errors=True
        )
        self._waiting: dict[int, subprocess.Popen[bytes]] = {}

    def folder(self, number: int) -> Path:
        return Path(self._scratch.name, str(number))

    def start_early(self, number: int) -> None:
        self._waiting[number] = self.start(number)

    def start(self, number: int) -> "subprocess.Popen[bytes]":
        if number in self._waiting:
            return self._waiting.pop(number)
        folder = self.folder(number)
        folder.mkdir(exist_ok=True)
        chatter = 2 if self._verbose else subprocess.DEVNULL
        return subprocess.Popen(
            [*_worker_command(), str(folder)],
            stdin=subprocess.PIPE,
            stdout=chatter,
            stderr=chatter,
            bufsize=0,
            # Blender leaves session folders and crash logs in the temporary folder.
            env=os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder)),
            # Ctrl+C is for the parent, which knows what to clean up.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def close(self) -> None:
        while self._waiting:
            end(self._waiting.popitem()[1])
        self._scratch.cleanup()


def end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()


_early: list[Launcher] = []


@contextmanager
def head_start(argv: Sequence[str]) -> Iterator[None]:
    """For a command that opens levels, the first worker loads while the flags are read."""
    if argv and argv[0] in _LEVEL_COMMANDS and not _WITHOUT_HEAD_START & {*argv} and has_blender():
        with suppress(OSError):  # the pool will try again, and say why it cannot
            _early.append(Launcher(verbose=False))
            _early[0].start_early(0)
    try:
        yield
    finally:
        while _early:
            _early.pop().close()


def launcher(verbose: bool) -> closing[Launcher]:
    return closing(_early.pop() if _early else Launcher(verbose))
