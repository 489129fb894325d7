"""Draping: every point moves along Z, by the distance from the sole under it to the ground."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.rows import joined_rows
from ...numeric.welding import clusters
from ...surfaces.geometry import Geometry
from ..graphs import one_of_each
from ..layers import ground_under
from ..plane import Blend, length
from ..sheets import edge_keys
from ..tolerances import WELD
from .bends import ground_edges, kinks, straight_enough
from .bridging import bridged
from .faces import CutFaces, Faces, Mesh, cut_to_ground, sides_of


class Draped(NamedTuple):
    """A new mesh in terms of the old one."""

    vertices: Blend  # of the old vertices
    rise: Floats  # (vertices,); all NaN if there is no ground under any of it
    is_bridged: Flags  # (vertices,)
    corners: Blend  # of the old corners
    corner_vertices: Ints
    face_starts: Ints
    old_faces: Ints
    edges: Ints  # (k, 2): those that belong to no face
    step: float = 0.0  # the highest step in the ground that it crosses
    is_cut: bool = True  # if not, only the old vertices rise, and nothing else here is needed

    @staticmethod
    def without_faces(vertices: Blend, rise: Floats, edges: Ints) -> "Draped":
        none = np.empty(0, np.intp)
        is_bridged = np.zeros(len(rise), bool)
        return Draped(vertices, rise, is_bridged, Blend.unmixed(none), none, none, none, edges)


def drape_meshes(
    meshes: Sequence[Mesh], ground: Geometry, offsets: Sequence[float]
) -> list[Draped]:
    """Edges that belong to no face are kept, but not cut."""
    with_faces = [mesh for mesh in meshes if len(mesh.faces.starts)]
    cuts = iter(cut_to_ground(with_faces, ground) if with_faces else ())
    return [
        _draped(mesh, next(cuts) if len(mesh.faces.starts) else None, ground, offset)
        for mesh, offset in zip(meshes, offsets, strict=True)
    ]


def _draped(mesh: Mesh, cut: CutFaces | None, ground: Geometry, offset: float) -> Draped:
    vertices, soles, faces, edges = mesh
    if cut is None or cut.is_like(faces):
        heights = ground_under(ground, soles).z
        if cut is not None:
            heights[faces.corner_vertices] = cut.heights[cut.corner_vertices]
        every = Blend.unmixed(np.arange(len(vertices)))
        moved = Draped.without_faces(every, _rise(soles, edges, heights, offset), edges)
        return moved._replace(is_bridged=np.isnan(heights), is_cut=False)

    mix = cut.vertices
    heights = cut.heights
    loose, loose_edges = _loose_parts(faces, edges, len(vertices))
    loose_edges = loose_edges + len(heights)
    if len(loose):
        mix = joined_rows(mix, Blend.unmixed(loose))
        heights = np.concatenate([heights, ground_under(ground, soles[loose]).z])
    sides = sides_of(cut.corner_vertices, cut.face_starts)
    rise = _rise(mix.of(soles), np.concatenate([sides, loose_edges]), heights, offset)
    return Draped(
        mix,
        rise,
        np.isnan(heights),
        cut.corners,
        cut.corner_vertices,
        cut.face_starts,
        cut.old_faces,
        loose_edges,
        float(cut.steps.max(initial=0)),
    )


def _loose_parts(faces: Faces, edges: Ints, count: int) -> tuple[Ints, Ints]:
    """The vertices and the edges (k, 2) that belong to no face. The edges index those vertices."""
    keys = edge_keys(edges, count)
    side_keys = np.sort(edge_keys(sides_of(faces.corner_vertices, faces.starts), count))
    loose = edges[side_keys[np.searchsorted(side_keys, keys) % len(side_keys)] != keys]
    is_loose = np.bincount(faces.corner_vertices, minlength=count) == 0
    is_loose[loose] = True
    vertices = np.flatnonzero(is_loose)
    return vertices, np.searchsorted(vertices, loose)


def drape_wire(vertices: Floats, edges: Ints, ground: Geometry, offset: float) -> Draped:
    """A line of edges (m, 2) gets a vertex wherever the ground bends under it."""
    corners = vertices[edges[:, [0, 1, 1]]]
    bends = ground_edges(corners, ground)
    bends = bends.take(kinks(bends, corners, ground) > straight_enough(bends, corners))
    share = 1 - bends.chord[:, 0, 0]
    span = length(corners[:, 1] - corners[:, 0])[bends.triangle]
    new = one_of_each(clusters(bends.triangle, share * span, WELD))
    edge = bends.triangle[new]
    share = share[new]

    old = np.arange(len(vertices))
    shares = np.concatenate([np.zeros(len(old)), share])
    sources = np.concatenate([np.column_stack([old, old]), edges[edge]])
    mix = Blend(sources, np.column_stack([1 - shares, shares]))
    added = len(old) + np.arange(len(new))
    owners = np.concatenate([np.arange(len(edges)), edge])
    order = np.argsort(owners, kind="stable")
    starts = np.concatenate([edges[:, 0], added])[order]
    is_last = np.diff(owners[order], append=-1) != 0
    chain = np.column_stack(
        [starts, np.where(is_last, edges[owners[order], 1], np.roll(starts, -1))]
    )

    points = mix.of(vertices)
    heights = ground_under(ground, points).z
    wire = Draped.without_faces(mix, _rise(points, chain, heights, offset), chain)
    return wire._replace(is_bridged=np.isnan(heights))


def drape_points(soles: Floats, ground: Geometry, offset: float) -> tuple[Floats, Flags]:
    """How far loose points (n, 3) on the sole rise, and which of them have no ground."""
    heights = ground_under(ground, soles).z if len(soles) else np.empty(0)
    return _rise(soles, np.empty((0, 2), np.intp), heights, offset), np.isnan(heights)


def _rise(soles: Floats, edges: Ints, heights: Floats, offset: float) -> Floats:
    if np.isnan(heights).all():
        return heights
    return bridged(soles, edges, heights) + offset - soles[:, 2]
