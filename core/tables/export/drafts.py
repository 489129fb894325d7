"""The files of one export, of which none appears or changes unless all are complete."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from ...atomic import cannot_write, refuse_if_held, written_atomically
from ...errors import TerrainSnapError


class Drafts(ExitStack):
    """They are put in place if the `with` block ends well, and removed if not."""

    def __init__(self) -> None:
        super().__init__()
        self.targets: list[Path] = []

    def new(self, target: Path) -> Path:
        """Where to write what is to become `target`."""
        self.targets.append(target)
        return self.enter_context(written_atomically(target, sweeps=len(self.targets) == 1))

    def refuse_if_any_is_held(self) -> None:
        """For just before the block ends, when none has been replaced yet."""
        for target in self.targets:
            refuse_if_held(target.resolve())


def check_targets(targets: Iterable[Path]) -> None:
    """Faults that would otherwise show only when some of the files are in place."""
    seen = set()
    for target in targets:
        try:
            with suppress(FileNotFoundError):
                target.lstat()
            if target.is_dir():
                raise TerrainSnapError(f'"{target}" is a folder; give another file name.')
            folder = next(parent for parent in target.absolute().parents if parent.exists())
        except OSError as error:
            raise cannot_write(target, error) from None
        if not os.access(folder, os.W_OK):
            raise cannot_write(target, PermissionError("the folder is read-only"))
        place = os.path.realpath(target).casefold()  # as Windows and macOS compare names
        if place in seen:
            raise TerrainSnapError(
                f'The export needs "{target}" for two of its files; give one another name.'
            )
        seen.add(place)
