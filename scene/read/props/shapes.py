"""Each prop's shape: its own geometry, its instances' and its children's, in its own space."""

from collections.abc import Hashable

import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Floats
from ....core.seating.shape.lower_parts import Shape, without_loose_vertices
from ....core.surfaces.assembly import PlacedMesh, joined
from ..evaluation import ShownMesh, shown_meshes
from ..meshes import MeshArrays, MeshReader, ObjectFields

MOST_VERTICES = 20_000_000
NO_SHAPE = -1
# Copies of an assembly differ by float32 noise. Within these, they share a shape.
_SAME_PLACE = 2e-4
_SAME_TURN = 2**-17

Found = int | str  # a shape's number, or why the prop has none that can be used


class ShapeLibrary:
    """Gives equal props one shape. Use it inside `evaluated`."""

    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self.reader = MeshReader()
        self._known: dict[Hashable, Found] = {}

    def of_families(
        self, roots: list[Object], families: list[list[Object]], matrices: Floats
    ) -> tuple[list[Found], list[bool]]:
        """For each root at its matrix (n, 4, 4): the shape of its family, which may be empty.

        Also whether that was assembled from several float32 matrices, and so is less exact.
        """
        found: list[Found] = [NO_SHAPE] * len(roots)
        assembled = [False] * len(roots)
        rows = [row for row, family in enumerate(families) if family]
        members = [obj for row in rows for obj in families[row]]
        shown = iter(shown_meshes(members, self.reader, only_shapes=True))
        others = [obj for row in rows for obj in families[row] if obj is not roots[row]]
        other_matrices = iter(ObjectFields(others).world_matrices())
        for row in rows:
            meshes: list[ShownMesh] = []
            for obj in families[row]:
                meshes += (
                    next(shown) if obj is roots[row] else _at(next(shown), next(other_matrices))
                )
            if len(meshes) == 1 and meshes[0].matrix is None:
                found[row] = self.single(meshes[0].mesh)
            elif meshes:
                found[row] = self.assembly(meshes, matrices[row])
                assembled[row] = True
        return found, assembled

    def single(self, mesh: MeshArrays) -> Found:
        if mesh not in self._known:
            self._known[mesh] = self._add([mesh], np.eye(4)[None])
        return self._known[mesh]

    def assembly(self, shown: list[ShownMesh], root: Floats) -> Found:
        """In the space of `root` (4, 4)."""
        if not shown:
            return NO_SHAPE
        # Helpers, wires and loose points count only in a prop that has nothing else.
        shown = [each for each in shown if len(each.mesh.face_starts)] or shown
        shown = [each for each in shown if not each.is_helper] or shown
        placed = np.array([each.matrix for each in _at(shown, root)])
        if not (np.isfinite(placed).all() and np.isfinite(root).all()):
            return "its transform is not a number"
        linear = root[:3, :3]
        inverse = np.linalg.inv(linear) if np.linalg.det(linear) else np.linalg.pinv(linear)
        placed[:, :3, 3] -= root[:3, 3]
        placed[:, :3] = inverse @ placed[:, :3]
        # The noise grows in a prop's own space as it is scaled down.
        scale = max(abs(linear).max(), np.finfo(np.float32).tiny)
        step = 2.0 ** np.floor(np.log2(_SAME_PLACE / scale))
        rounded = np.round(placed[:, :3] / [_SAME_TURN, _SAME_TURN, _SAME_TURN, step]) + 0.0
        meshes = [each.mesh for each in shown]
        key = (*meshes, step, rounded.tobytes())
        if key not in self._known:
            self._known[key] = self._add(meshes, placed)
        return self._known[key]

    def add(self, shape: Shape) -> int:
        self.shapes.append(shape)
        return len(self.shapes) - 1

    def _add(self, meshes: list[MeshArrays], matrices: Floats) -> Found:
        count = sum(len(mesh.vertices) for mesh in meshes)
        if count > MOST_VERTICES:
            return f"it has {count:,} vertices, over {MOST_VERTICES:,}; use origin contact"
        parts = [without_loose_vertices(mesh.vertices, mesh.triangles) for mesh in meshes]
        if not all(np.isfinite(part.vertices).all() for part in parts):
            return "one of its vertices is not a number"
        windings = np.where(np.linalg.det(matrices) < 0, -1, 1)
        placed = [
            PlacedMesh(part.vertices, part.triangles[:, ::winding], matrix)
            for part, matrix, winding in zip(parts, matrices, windings, strict=True)
        ]
        return self.add(Shape(*joined(placed)))


def _at(shown: list[ShownMesh], matrix: Floats) -> list[ShownMesh]:
    """An object's own mesh is at its `matrix`; instances know their own."""
    return [each._replace(matrix=matrix) if each.matrix is None else each for each in shown]
