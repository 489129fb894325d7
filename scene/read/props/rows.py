"""Props as rows for the solver: a shape and a matrix each, from whichever kind of source."""

import hashlib
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Flags, Floats, Ints
from ....core.numeric.matrices import determinants, identities
from ....core.seating.props import PLAIN_RANK, Props
from ....core.seating.settings import Rules
from .shapes import NO_SHAPE, Found

_NO_VOLUME = 1e-30


@dataclass
class Rows:
    """The props from one source. Each kind of source adds what its writer needs."""

    owners: list[Object]  # what a user would select for each row
    names: list[str]
    props: Props
    inexact: Flags  # its place went through several float32 matrices
    skipped: dict[int, str] = field(default_factory=dict)  # cannot even be measured, and why


def as_props(matrices: Floats, shapes: Ints, rules: Rules, frames: Floats | None = None) -> Props:
    """`matrices` are (n, 4, 4). With no `frames` (n, 3, 3), the props turn in the world's."""
    count = len(matrices)
    return Props(
        shape=shapes.astype(np.intp),
        linear=matrices[:, :3, :3].copy(),
        origin=matrices[:, :3, 3].copy(),
        frame=identities(count) if frames is None else frames,
        rule=np.broadcast_to(rules, count).copy(),
        heading=np.full(count, np.nan),
        rank=np.full(count, PLAIN_RANK),
    )


def matrices_of(props: Props) -> Floats:
    """(n, 4, 4)"""
    matrices = np.tile(np.eye(4), (len(props.shape), 1, 1))
    matrices[:, :3, :3] = props.linear
    matrices[:, :3, 3] = props.origin
    return matrices


def shape_numbers(found: list[Found]) -> tuple[Ints, dict[int, str]]:
    """The numbers, and the faults of those that have none."""
    faults = {row: each for row, each in enumerate(found) if isinstance(each, str)}
    if faults:
        found = [NO_SHAPE if row in faults else each for row, each in enumerate(found)]
    return np.array(found, np.intp), faults


def unusable_transforms(props: Props) -> dict[int, str]:
    parts = (props.linear, props.origin[:, None], props.frame)
    finite = np.all([np.isfinite(part).all((1, 2)) for part in parts], axis=0)
    flattened = abs(determinants(np.nan_to_num(props.frame))) < _NO_VOLUME
    return dict.fromkeys(
        np.flatnonzero(flattened).tolist(), "it or its parent has a scale of zero; give that a size"
    ) | dict.fromkeys(np.flatnonzero(~finite).tolist(), "its transform is not a number")


def missing_shapes(families: list[list[Object]]) -> dict[int, str]:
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


def random_headings(names: list[str], seed: int) -> Floats:
    """From the name, so that a prop's heading depends neither on the others nor on its last one."""
    draws = b"".join(
        hashlib.blake2s(f"{seed}:{name}".encode(errors="replace"), digest_size=4).digest()
        for name in names
    )
    return np.frombuffer(draws, "<u4") * (2 * np.pi / 2**32)
