"""Each prop's shape: its own geometry, its instances' and its children's, in its own space."""

from typing import Any, NamedTuple

import numpy as np

from ...core.numeric.arrays import Flags, Floats, Ints
from ...core.seating.shapes import Shape, Shapes
from ...core.surfaces.assembly import PlacedMesh, joined
from .evaluation import ShownMesh, shown_meshes
from .meshes import MeshReader, ObjectFields

MOST_VERTICES = 20_000_000


class PropShapes(NamedTuple):
    shapes: Shapes
    numbers: Ints  # -1 for no geometry
    assembled: Flags  # from several float32 matrices, so less exact
    faults: dict[int, str]


def read_shapes(families: list[list[Any]], matrices: Floats) -> PropShapes:
    """A family is a prop and the children that count; it is empty if no shape is needed."""
    members = [obj for family in families for obj in family]
    pieces = iter(shown_meshes(members, MeshReader()))
    children = [obj for family in families for obj in family[1:]]
    child_matrices = iter(ObjectFields(children).world_matrices())
    library = _Library()
    index, assembled, faults = [], np.zeros(len(families), bool), {}
    for row, family in enumerate(families):
        own = next(pieces) if family else []
        for _ in family[1:]:
            matrix = next(child_matrices)
            own += [
                each._replace(matrix=matrix) if each.matrix is None else each
                for each in next(pieces)
            ]
        if len(own) > 1 or (own and own[0].matrix is not None):
            assembled[row] = True
            found = library.assembly(own, matrices[row])
        else:
            found = library.single(own[0]) if own else -1
        if isinstance(found, str):
            faults[row], found = found, -1
        index.append(found)
    return PropShapes(Shapes(library.shapes), np.array(index, np.intp), assembled, faults)


class _Library:
    """Gives equal props one shape. Its answers are a shape's number, or why there is none."""

    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self._known: dict[Any, int | str] = {}

    def single(self, piece: ShownMesh) -> int | str:
        if piece.mesh not in self._known:
            self._known[piece.mesh] = self._add([piece], np.eye(4)[None])
        return self._known[piece.mesh]

    def assembly(self, pieces: list[ShownMesh], root: Floats) -> int | str:
        # Helpers, wires and loose points count only in a prop that has nothing else.
        pieces = [piece for piece in pieces if len(piece.mesh.face_starts)] or pieces
        pieces = [piece for piece in pieces if not piece.is_helper] or pieces
        placed = np.array([root if piece.matrix is None else piece.matrix for piece in pieces])
        if not (np.isfinite(placed).all() and np.isfinite(root).all()):
            return "its transform is not a number"
        placed[:, :3, 3] -= root[:3, 3]
        invert: Any = np.linalg.inv if np.linalg.det(root[:3, :3]) else np.linalg.pinv
        placed[:, :3] = invert(root[:3, :3]) @ placed[:, :3]
        # Copies differ by float32 noise, which grows in their own space as they are scaled down.
        step = 2.0 ** np.floor(np.log2(2e-4 / max(abs(root[:3, :3]).max(), 1e-30)))
        rounded = np.round(placed[:, :3] / [2**-17, 2**-17, 2**-17, step]) + 0.0
        key = (*(piece.mesh for piece in pieces), step, rounded.tobytes())
        if key not in self._known:
            self._known[key] = self._add(pieces, placed)
        return self._known[key]

    def _add(self, pieces: list[ShownMesh], matrices: Floats) -> int | str:
        count = sum(len(piece.mesh.vertices) for piece in pieces)
        if count > MOST_VERTICES:
            return f"it has {count:,} vertices, over {MOST_VERTICES:,}; use origin contact"
        if not all(np.isfinite(piece.mesh.vertices).all() for piece in pieces):
            return "one of its vertices is not a number"
        windings = np.where(np.linalg.det(matrices) < 0, -1, 1)
        parts = [
            PlacedMesh(piece.mesh.vertices, piece.mesh.triangles[:, ::winding], matrix)
            for piece, matrix, winding in zip(pieces, matrices, windings, strict=True)
        ]
        self.shapes.append(Shape(*joined(parts)))
        return len(self.shapes) - 1
