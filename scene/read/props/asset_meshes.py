"""Copies of the meshes that assets show, with their materials, for an exporter to write."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple, cast

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object

from ....core.numeric.arrays import Floats
from ..evaluation import ShownMesh, shown_meshes
from ..meshes import MeshArrays, MeshReader, ObjectFields

Materials = tuple[Material | None, ...]
Look = tuple[MeshArrays, str, Materials]  # the name stands for UVs and colours, which are not read

_SAME_LAYOUT = 1e-4  # between two matrices' numbers
_FLOAT32_ERROR = 4e-7  # of a world position, relative to its size
_MOST_LAYOUTS_TRIED = 64  # of one set of meshes; a repeat beyond those is merely stored again


class Asset(NamedTuple):
    meshes: tuple[Mesh, ...]
    matrices: Floats  # (meshes, 4, 4), within the asset


class AssetLibrary:
    """Numbers assets by what they show. `close` removes its copies from the file again."""

    def __init__(self) -> None:
        self.assets: list[Asset] = []
        self._twins: dict[Look, MeshArrays] = {}
        self._copies: dict[MeshArrays, Mesh] = {}
        self._by_meshes: dict[tuple[Mesh, ...], list[int]] = defaultdict(list)

    def close(self) -> None:
        bpy.data.batch_remove(list(self._copies.values()))

    def reader(self) -> MeshReader:
        """For one `evaluated` block, since it knows meshes by their addresses."""
        return _CopyingReader(self, tuple({arrays for arrays, _, _ in self._twins}))

    def twin(self, arrays: MeshArrays, mesh: Mesh, materials: Materials) -> MeshArrays:
        """Stands for the copy of an evaluated mesh, since equal shapes may differ in looks."""
        if not len(arrays.face_starts):
            return arrays
        look = (arrays, mesh.name, materials)
        if look not in self._twins:
            self._twins[look] = replace(arrays)
            copy = self._copies[self._twins[look]] = mesh.copy()
            for slot, material in enumerate(materials):
                if slot < len(copy.materials):
                    copy.materials[slot] = material
                else:
                    copy.materials.append(material)
        return self._twins[look]

    def number_of(self, pieces: list[ShownMesh], slack: float = 0.0) -> int:
        """Their matrices are relative to the asset, and may be off by `slack`."""
        shown = [each for each in pieces if each.mesh in self._copies and not each.is_helper]
        meshes = tuple(self._copies[each.mesh] for each in shown)
        matrices = np.array([each.matrix for each in shown], float).reshape(-1, 4, 4)
        numbers = self._by_meshes[meshes]
        for number in numbers[:_MOST_LAYOUTS_TRIED]:
            if abs(self.assets[number].matrices - matrices).max(initial=0) <= _SAME_LAYOUT + slack:
                return number
        numbers.append(len(self.assets))
        self.assets.append(Asset(meshes, matrices))
        return numbers[-1]

    def numbers_of_families(self, families: list[list[Object]], roots: list[Object]) -> list[int]:
        """Each relative to its root. Call it inside `evaluated`."""
        members = [obj for family in families for obj in family]
        shown = iter(shown_meshes(members, self.reader()))
        worlds = iter(np.nan_to_num(ObjectFields(members).world_matrices()))
        root_worlds = np.nan_to_num(ObjectFields(roots).world_matrices())
        slacks = _FLOAT32_ERROR * abs(root_worlds[:, :3, 3]).max(1, initial=0)
        numbers = []
        for root, family, root_world, slack in zip(
            roots, families, root_worlds, slacks, strict=True
        ):
            pieces = []
            for obj, own, world in zip(family, shown, worlds, strict=False):
                for each in own:
                    if obj == root and each.matrix is None:
                        matrix: Floats = np.eye(4)
                    else:
                        matrix = within(root_world, world if each.matrix is None else each.matrix)
                    pieces.append(each._replace(matrix=matrix))
            numbers.append(self.number_of(pieces, slack))
        return numbers


def within(frame: Floats, matrix: Floats) -> Floats:
    """`matrix` relative to `frame`, both (4, 4). The frame may be scaled flat."""
    inverse = np.linalg.pinv(frame[:3, :3])
    relative = np.eye(4)
    relative[:3, :3] = inverse @ matrix[:3, :3]
    relative[:3, 3] = inverse @ (matrix[:3, 3] - frame[:3, 3])
    return relative


class _CopyingReader(MeshReader):
    def __init__(self, library: AssetLibrary, known: tuple[MeshArrays, ...]) -> None:
        super().__init__()
        self._library = library
        self._plain = MeshReader(known)

    def read(self, evaluated: Object) -> MeshArrays | None:
        arrays = self._plain.read(evaluated)
        if arrays is None:
            return None
        materials = tuple(_original(slot.material) for slot in evaluated.material_slots)
        if not (evaluated.data.is_editmode or evaluated.original.mode == "EDIT"):
            return self._library.twin(arrays, cast(Mesh, evaluated.data), materials)
        try:
            return self._library.twin(arrays, evaluated.to_mesh(), materials)
        finally:
            evaluated.to_mesh_clear()

    def read_mesh(self, mesh: Mesh) -> MeshArrays:
        materials = tuple(map(_original, mesh.materials))
        return self._library.twin(self._plain.read_mesh(mesh), mesh, materials)


def _original(material: Material | None) -> Material | None:
    return cast(Material, material.original) if material else None
