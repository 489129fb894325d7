"""From files, folders and globs to the levels, and a distinct output for each."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core import TerrainSnapError

MOST_FILES = 100_000


class Input(NamedTuple):
    path: Path
    within: Path  # its place under the folder or the glob that found it


def _is_pattern(text: str) -> bool:
    return any(character in text for character in "*?[")


def _levels_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if name.lower().endswith(".blend") and not name.startswith("."):
                yield Path(parent, name)


def _expand(text: str) -> list[Input]:
    path = Path(text)
    if path.is_dir():
        return [Input(each, each.relative_to(path)) for each in _levels_under(path)]
    if path.exists() or not _is_pattern(text):
        return [Input(path, Path(path.name))]
    # A folder that exists is meant as it is written, even with brackets in its name.
    root = next(each for each in path.parents if each.is_dir() or each == path.parents[-1])
    pattern = Path(glob.escape(str(root)), path.relative_to(root))
    found: list[Path] = []
    for match in map(Path, sorted(glob.glob(str(pattern), recursive=True))):  # noqa: PTH207
        if match.is_dir():
            found += _levels_under(match)
        elif match.suffix.lower() == ".blend":
            found.append(match)
    return [Input(each, each.relative_to(root)) for each in found]


def find_inputs(given: Sequence[str], output: str | None) -> list[Input]:
    """Each file once. Searches leave out an output folder that lies inside theirs."""
    inputs: dict[str, Input] = {}
    written = Path(os.path.realpath(output)) if output else None
    for text in given:
        found = _expand(text)
        if written and not Path(os.path.realpath(text)).is_relative_to(written):
            outside = [
                each for each in found if written not in Path(os.path.realpath(each.path)).parents
            ]
            found = outside or found
        if not found:
            raise TerrainSnapError(f'There is no .blend file in "{text}"; check the path.')
        for each in found:
            inputs.setdefault(os.path.realpath(each.path), each)
        if len(inputs) > MOST_FILES:
            raise TerrainSnapError(f"That is over {MOST_FILES:,} files; take fewer at a time.")
    return list(inputs.values())


def names_a_folder(output: str, given: Sequence[str], is_file_name: bool) -> bool:
    if Path(output).is_dir() or output.endswith(("/", os.sep)):
        return True
    several = len(given) > 1 or len(_expand(given[0])) > 1
    if several and is_file_name:
        raise TerrainSnapError(f'Several files cannot all go to "{output}"; give -o a folder.')
    if not is_file_name and Path(output).exists():
        raise TerrainSnapError(f'"{output}" is a file of another kind; give -o another name.')
    return not is_file_name


def outputs_in(folder: Path, inputs: Sequence[Input], suffix: str | None) -> list[Path]:
    """Where two names would collide, every file keeps its path from the inputs' common folder."""

    def named(places: Sequence[Path]) -> list[Path]:
        return [folder / (each.with_suffix(suffix) if suffix else each) for each in places]

    outputs = named([each.within for each in inputs])
    if len({str(each).casefold() for each in outputs}) == len(outputs):
        return outputs
    whole = [Path(os.path.abspath(each.path)) for each in inputs]  # noqa: PTH100
    try:
        common = os.path.commonpath([each.parent for each in whole])
    except ValueError:  # different drives
        return outputs
    return named([each.relative_to(common) for each in whole])


def refuse_overwrites(inputs: Sequence[Input], outputs: Sequence[Path]) -> None:
    # Letter case does not tell files apart on every disk.
    taken = {os.path.realpath(each.path).casefold(): "" for each in inputs}
    for source, output in zip(inputs, outputs, strict=True):
        key = os.path.realpath(output).casefold()
        if key in taken:
            raise TerrainSnapError(
                f'"{taken[key]}" and "{source.path}" would both go to "{output}"; rename one.'
                if taken[key]
                else f'The output "{output}" is an input; choose another, or use --in-place.'
            )
        taken[key] = str(source.path)
