"""The commands `drape`, `grade` and `restore`."""

import argparse
from typing import NamedTuple

from ...core.options import Option
from ...core.shaping.options import DRAPE_OPTIONS, GRADE_OPTIONS
from ..arguments import option_values
from .batch import change_levels


class Command(NamedTuple):
    help: str
    objects: str  # what --objects names
    options: tuple[Option, ...]
    examples: list[str]


COMMANDS = {
    "drape": Command(
        "make paths, walls and curves follow the ground",
        "the things to drape",
        DRAPE_OPTIONS,
        ["drape level.blend --terrain Ground --objects Paths -o draped.blend"],
    ),
    "grade": Command(
        "fit the ground to roads and buildings",
        "the roads and buildings",
        GRADE_OPTIONS,
        [
            "grade level.blend --terrain Ground --objects Houses --margin 2 -o graded.blend",
            "grade level.blend --objects Road --width 5 --max-gradient 8 --in-place",
        ],
    ),
    "restore": Command(
        "undo drape, grade, and the seating of instances and parts",
        "the things or the terrain to restore",
        (),
        ["restore level.blend --objects Ground --objects Paths --in-place"],
    ),
}


def run(name: str, arguments: argparse.Namespace) -> int:
    return change_levels(name, arguments, option_values(arguments, COMMANDS[name].options))
