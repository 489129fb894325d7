"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import TerrainSnapError


def draft_path(target: Path, token: str) -> Path:
    """A hidden name in the target's folder, where a rename is atomic, with the same suffix."""
    return target.with_name(f".terrain-snap-{token}{target.suffix}")


def publish(draft: Path, target: Path) -> None:
    """Put a finished draft in the target's place, with the target's mode if it exists."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def cannot_write(path: Path, error: OSError) -> TerrainSnapError:
    return TerrainSnapError(
        f'Cannot write "{path}" ({error.strerror or error}); '
        "free some space or choose a place that you can write to."
    )


@contextmanager
def written_atomically(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which becomes `path` if the block ends well. Follows symlinks."""
    target = path.resolve()
    draft = draft_path(target, os.urandom(6).hex())
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            publish(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from None
