"""Reading: the props, their rules and their shapes, as arrays for the solver."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core import TerrainSnapError
from ...core.numeric.arrays import Flags, Floats
from ...core.numeric.matrices import determinants
from ...core.seating.props import Props, Seats, put_rows, rows_of, unseated
from ...core.seating.settings import ORIGIN, Settings, as_rules
from ...core.seating.shapes import Shapes
from ...core.seating.solver import solve
from ...core.seating.stacking import solve_stacked
from ...core.surfaces.geometry import Geometry
from ..settings.rules import rule_finder
from ..write.transforms import parent_frames
from .evaluation import evaluated
from .hierarchy import Hierarchy, terrain_and_its_parents
from .meshes import ObjectFields
from .shapes import read_shapes

MOST_PROPS = 1_000_000
_RESTLESS = "it and its neighbours keep changing places in the stack; move them apart"


@dataclass
class Level:
    """One row for each prop: an object, with all that hangs from it."""

    objects: list[Any]
    families: list[list[Any]]  # the objects that make up each shape
    rules: list[Settings]
    props: Props
    shapes: Shapes
    inexact: Flags  # its place went through several float32 matrices
    skipped: dict[int, str]  # rows that cannot even be measured, and why
    stack: bool

    def seats(self, surface: Geometry, props: Props | None = None) -> Seats:
        """For the props as they were read, or for a changed copy of them."""
        props = self.props if props is None else props
        if not (self.skipped or self.stack):
            return solve(surface, self.shapes, props)
        seats = unseated(props)
        while True:
            rows = np.delete(np.arange(len(self.objects)), list(self.skipped))
            if self.stack:
                found, restless = solve_stacked(surface, self.shapes, rows_of(props, rows))
                if len(restless):
                    self.skipped |= dict.fromkeys(rows[restless].tolist(), _RESTLESS)
                    continue
            else:
                found = solve(surface, self.shapes, rows_of(props, rows))
            put_rows(seats, rows, found)
            return seats


@contextmanager
def read_level(
    objects: list[Any],
    terrain: list[Any],
    default: Settings,
) -> Iterator[Level]:
    """Hidden props are evaluated for the length of the block, so that moves can be verified."""
    if len(objects) > MOST_PROPS:
        raise TerrainSnapError(
            f"That is {len(objects):,} objects, over the limit of {MOST_PROPS:,}; take fewer."
        )
    hierarchy, unmovable = Hierarchy(), terrain_and_its_parents(terrain)
    roots = hierarchy.topmost(objects, set(unmovable))
    skipped = {row: unmovable[obj] for row, obj in enumerate(roots) if obj in unmovable}
    rules = _settle_rules(roots, default, skipped)
    table = as_rules(rules)
    stack = bool(table["stack"].any())
    heading_seed = default.seed if default.random_heading else None
    needs_shape = (table["contact"] != ORIGIN) | (table["align"] > 0) | stack
    needs_shape[list(skipped)] = False
    families = [
        _family(root, hierarchy) if needed else []
        for root, needed in zip(roots, needs_shape.tolist(), strict=True)
    ]
    with evaluated(roots + [child for family in families for child in family[1:]]):
        matrices, frames = ObjectFields(roots).world_matrices(), parent_frames(roots)
        shapes, index, assembled, faults = read_shapes(families, matrices)
        inexact = assembled | (frames != np.eye(3)).any((1, 2))
        skipped = (
            _missing_shapes(families) | faults | _unusable_transforms(matrices, frames) | skipped
        )
        frames[list(skipped)] = np.eye(3)
        props = Props(
            shape=index,
            linear=matrices[:, :3, :3].copy(),
            origin=matrices[:, :3, 3].copy(),
            frame=frames,
            rule=table,
            heading=_headings(roots, heading_seed),
            may_turn=np.ones(len(roots), bool),
            fixed=np.zeros(len(roots), bool),
        )
        yield Level(roots, families, rules, props, shapes, inexact, skipped, stack)


def _settle_rules(roots: list[Any], default: Settings, skipped: dict[int, str]) -> list[Settings]:
    find, rules = rule_finder(default), []
    for row, obj in enumerate(roots):
        try:
            rules.append(find(obj))
        except TerrainSnapError as error:
            skipped.setdefault(row, "t" + str(error)[1:-1])
            rules.append(default)
    return rules


def _family(root: bpy.types.Object, hierarchy: Hierarchy) -> list[Any]:
    """Children that never render, such as Boolean cutters, are no part of a shape that does."""
    if not hierarchy.is_parent(root):
        return [root]
    children, rendered = hierarchy.descendants(root), hierarchy.rendered
    return [root, *(obj for obj in children if obj in rendered or root not in rendered)]


def _missing_shapes(families: list[list[Any]]) -> dict[int, str]:
    """A missing library leaves empty stand-ins, which would pass for props with no geometry."""
    if not bpy.data.libraries:
        return {}
    return {
        row: f'its shape is missing from the library "{block.library.filepath}"; restore that'
        for row, family in enumerate(families)
        for obj in family
        for block in (obj, obj.data, obj.instance_collection)
        if block and block.is_missing
    }


def _unusable_transforms(matrices: Floats, frames: Floats) -> dict[int, str]:
    finite = np.isfinite(matrices).all((1, 2)) & np.isfinite(frames).all((1, 2))
    flattened = abs(determinants(np.nan_to_num(frames))) < 1e-30
    return dict.fromkeys(
        np.flatnonzero(flattened).tolist(), "it or its parent has a scale of zero; give that a size"
    ) | dict.fromkeys(np.flatnonzero(~finite).tolist(), "its transform is not a number")


def _headings(objects: list[Any], seed: int | None) -> Floats:
    """From the name, so that a prop's heading depends neither on the others nor on its last one."""
    if seed is None:
        return np.full(len(objects), np.nan)
    draws = b"".join(
        hashlib.blake2s(f"{seed}:{obj.name}".encode(errors="replace"), digest_size=4).digest()
        for obj in objects
    )
    return np.frombuffer(draws, "<u4") * (2 * np.pi / 2**32)
