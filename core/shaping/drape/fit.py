"""Measuring what was draped against the ground, in the middle of each face.

That is enough, as the cuts have left no bend of the ground under a face.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...surfaces.geometry import Geometry
from ..graphs import largest_by, sum_by
from ..layers import ground_under
from ..plane import cross, length
from ..tolerances import FLAT, RISER
from .faces import Faces, Mesh, sides_of
from .solver import Draped


class Fit(NamedTuple):
    """Depths and heights are from the offset at which it should lie."""

    over_sole: Floats  # for each vertex of the result
    sunk: float  # the most that any part is too low
    afloat: float  # the most that a face of the sole is too high


def fits_of(
    meshes: Sequence[Mesh], results: Sequence[Draped], offsets: Sequence[float], ground: Geometry
) -> list[Fit]:
    samples = []  # x, y and z less the offset, and the height over the sole
    corners = []
    starts = []
    vertex_count = corner_count = 0
    for mesh, draped, offset in zip(meshes, results, offsets, strict=True):
        over_sole = mesh.vertices[:, 2] - mesh.soles[:, 2]
        own = draped.vertices.of(np.column_stack([mesh.vertices, over_sole]))
        own[:, 2] += draped.rise - offset
        faces = (draped.corner_vertices, draped.face_starts) if draped.is_cut else mesh.faces[:2]
        samples.append(own)
        corners.append(faces[0] + vertex_count)
        starts.append(faces[1] + corner_count)
        vertex_count += len(own)
        corner_count += len(faces[0])
    vertices = np.concatenate(samples)
    thing = np.repeat(np.arange(len(samples)), [len(each) for each in samples])
    middles, at_vertex = _middles(vertices, np.concatenate(corners), np.concatenate(starts))

    # A vertex may lie on the very edge of a kerb, so it is measured from its sole.
    sunk = largest_by(thing, -vertices[:, 3], len(samples), 0.0)
    gaps = _gaps(middles, ground)
    sunk = np.maximum(sunk, largest_by(thing[at_vertex], -gaps, len(samples), 0.0))
    is_sole: Flags = middles[:, 3] <= FLAT
    afloat = largest_by(thing[at_vertex[is_sole]], gaps[is_sole], len(samples), 0.0)
    return [Fit(own[:, 3], *rest) for own, *rest in zip(samples, sunk, afloat, strict=True)]


def _middles(vertices: Floats, corners: Ints, starts: Ints) -> tuple[Floats, Ints]:
    """Of the faces that are wider than a riser, each with one of its vertices."""
    face = Faces(corners, starts, np.empty((0, 3), np.intp)).owners
    start, end = vertices[sides_of(corners, starts).T]
    pivot = vertices[corners[starts]][face]
    area = abs(sum_by(face, cross(start - pivot, end - pivot))) / 2
    is_wide = area > RISER * sum_by(face, length(end - start))
    middles = np.column_stack([sum_by(face, each) for each in start.T]) / np.bincount(face)[:, None]
    return middles[is_wide], corners[starts[is_wide]]


def _gaps(samples: Floats, ground: Geometry) -> Floats:
    """Each sample's (n, 4) height over the layer that its sole is on; NaN with none."""
    soles = np.column_stack([samples[:, :2], samples[:, 2] - samples[:, 3]])
    is_placed = ~np.isnan(soles[:, 2])
    gaps = np.full(len(samples), np.nan)
    gaps[is_placed] = samples[is_placed, 2] - ground_under(ground, soles[is_placed]).z
    return gaps
