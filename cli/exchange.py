"""Two files trade names, so that whatever is replaced is still there to be looked at."""

import ctypes
import errno
import os
import sys
from pathlib import Path

_HERE = -100  # AT_FDCWD
_EXCHANGE = 2  # Linux's RENAME_EXCHANGE, and macOS's RENAME_SWAP


def exchange(spare: Path, target: Path) -> None:
    """In one step where the system and the disk allow it. No version is lost, even on an error."""
    if _exchanged_at_once(spare, target):
        return
    aside = spare.with_suffix(f".old{spare.suffix}")
    target.rename(aside)
    try:
        _rename_unless_taken(spare, target)
    except FileExistsError:  # someone saved in that instant, so the version before stays aside
        raise
    except OSError:
        _rename_unless_taken(aside, target)
        raise
    aside.rename(spare)


def _exchanged_at_once(first: Path, second: Path) -> bool:
    if sys.platform == "win32":
        return False
    system = ctypes.CDLL(None)
    if hasattr(system, "renameat2"):
        return bool(system.renameat2(_HERE, bytes(first), _HERE, bytes(second), _EXCHANGE) == 0)
    if hasattr(system, "renamex_np"):
        return bool(system.renamex_np(bytes(first), bytes(second), _EXCHANGE) == 0)
    return False


def _rename_unless_taken(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)  # which never replaces a file
    except OSError:
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
        source.rename(target)  # on a disk with no links
    else:
        source.unlink()
