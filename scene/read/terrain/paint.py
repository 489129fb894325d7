"""A terrain's vertex groups, attributes, UV maps and materials, as Blender evaluates them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ....core import TerrainSnapError
from ....core.numeric.arrays import Floats, Ints
from ....core.tables.paint import MATERIAL, NO_MATERIAL, Paint, unknown_name
from ...write.modifier.nodes import GRADED
from ..evaluation import evaluated, shown_meshes
from ..meshes import MeshArrays, MeshReader, read_array
from ..objects import Objects, as_terrain
from .surface import Terrain, read_terrain
from .vertex_groups import read_weights

Sampled = np.ndarray | float | str

ACTIVE_UV = ""  # stands for each mesh's active UV map, whatever it is called
_SLOT = "material_index"  # Blender leaves it out while every face is in the first slot


class _Kind(NamedTuple):
    field: str
    dtype: type
    channels: str


_KINDS = {
    "FLOAT": _Kind("value", np.float32, ""),
    "INT": _Kind("value", np.int32, ""),
    "INT8": _Kind("value", np.int32, ""),
    "BOOLEAN": _Kind("value", np.bool_, ""),
    "FLOAT2": _Kind("vector", np.float32, "uv"),
    "INT16_2D": _Kind("value", np.int32, "xy"),
    "INT32_2D": _Kind("value", np.int32, "xy"),
    "FLOAT_VECTOR": _Kind("vector", np.float32, "xyz"),
    "FLOAT_COLOR": _Kind("color", np.float32, "rgba"),
    "BYTE_COLOR": _Kind("color", np.float32, "rgba"),
    "QUATERNION": _Kind("value", np.float32, "wxyz"),
}


class _Layer(NamedTuple):
    """One name on one mesh."""

    channels: str
    values: Floats  # (values, numbers)
    corners: Ints  # (triangles, 3)


@dataclass
class _Painted:
    """What one evaluated mesh has."""

    names: set[str]
    layers: dict[str, _Layer] = field(default_factory=dict)


class _PaintReader(MeshReader):
    """Meshes of equal shape may differ in their paint, so it hands out a twin for each."""

    def __init__(self, terrain: Terrain, names: Sequence[str]) -> None:
        super().__init__(tuple(set(terrain.meshes)))
        self._names = names
        self._ground = set(terrain.meshes)
        self._twins: dict[tuple[int, tuple[str, ...]], MeshArrays] = {}
        self.painted: dict[MeshArrays, _Painted] = {}
        self.materials: dict[str, int] = {}  # numbered as they are met
        self.groups: list[tuple[MeshArrays, bpy.types.Mesh, str]] = []  # for `read_weights`

    def read(self, evaluated: bpy.types.Object) -> MeshArrays | None:
        arrays = super().read(evaluated)
        if arrays is None or arrays not in self._ground:
            return arrays
        materials = (slot.material for slot in evaluated.material_slots)
        slots = tuple(each.name if each else NO_MATERIAL for each in materials) or (NO_MATERIAL,)
        key = (evaluated.data.as_pointer(), slots)
        if key not in self._twins:
            self._twins[key] = replace(arrays)
            editing = evaluated.data.is_editmode or evaluated.original.mode == "EDIT"
            try:
                mesh = evaluated.to_mesh() if editing else cast(bpy.types.Mesh, evaluated.data)
                self._read_paint(self._twins[key], mesh, slots, evaluated.vertex_groups.keys())
            finally:
                if editing:
                    evaluated.to_mesh_clear()
        return self._twins[key]

    def _read_paint(
        self, twin: MeshArrays, mesh: bpy.types.Mesh, slots: Sequence[str], groups: list[str]
    ) -> None:
        public = (name for name in mesh.attributes.keys() if not name.startswith("."))  # noqa: SIM118
        painted = self.painted[twin] = _Painted({MATERIAL, _SLOT, GRADED, *groups, *public})
        for name in self._names:
            uv_map = mesh.uv_layers.active
            own_name = uv_map.name if name == ACTIVE_UV and uv_map else name
            if name == MATERIAL:
                painted.layers[name] = self._material_layer(twin, mesh, slots)
            elif own_name in mesh.attributes:
                painted.layers[name] = _attribute_layer(twin, mesh, mesh.attributes[own_name])
            elif name in groups:
                self.groups.append((twin, mesh.copy(), name))

    def _material_layer(
        self, arrays: MeshArrays, mesh: bpy.types.Mesh, slots: Sequence[str]
    ) -> _Layer:
        slot_of_face: Ints = np.zeros(len(arrays.face_starts), np.int32)
        if _SLOT in mesh.attributes:
            slot_of_face = read_array(mesh.attributes[_SLOT].data, "value", np.int32)
        slot_of_face = slot_of_face.clip(0, len(slots) - 1)  # as Blender draws it
        numbers = np.zeros((len(slots), 1), np.float32)
        for slot in np.flatnonzero(np.bincount(slot_of_face)):
            numbers[slot] = self.materials.setdefault(slots[slot], len(self.materials))
        return _Layer("", numbers, _by_face(arrays, slot_of_face))


def _by_face(arrays: MeshArrays, of_face: Ints) -> Ints:
    """(triangles, 3): each face's number at every corner of its triangles."""
    sides = np.diff(arrays.face_starts, append=len(arrays.corner_vertices))
    return np.broadcast_to(np.repeat(of_face, sides - 2)[:, None], arrays.triangles.shape)


def _attribute_layer(
    arrays: MeshArrays, mesh: bpy.types.Mesh, attribute: bpy.types.Attribute
) -> _Layer:
    if attribute.data_type not in _KINDS:
        raise TerrainSnapError(
            f'The attribute "{attribute.name}" holds text or matrices, which cannot be mixed; '
            "choose one of numbers, vectors or colours."
        )
    kind = _KINDS[attribute.data_type]
    width = len(kind.channels) or 1
    values: Floats = read_array(attribute.data, kind.field, kind.dtype, width).reshape(-1, width)
    corners = arrays.triangles
    if attribute.domain == "FACE":
        corners = _by_face(arrays, np.arange(len(values), dtype=np.int32))
    elif attribute.domain == "CORNER":
        corners = read_array(mesh.loop_triangles, "loops", np.uint32, 3).view(np.int32)
    elif attribute.domain == "EDGE":  # a vertex takes the mean of its edges, as in Blender
        ends = read_array(mesh.edges, "vertices", np.int32, 2).ravel()
        totals = [np.bincount(ends, each.repeat(2), len(arrays.vertices)) for each in values.T]
        edge_counts = np.bincount(ends, minlength=len(arrays.vertices))
        values = np.transpose(totals / np.maximum(edge_counts, 1))
    return _Layer(kind.channels, values, corners)


def read_paint(
    objects: list[bpy.types.Object], terrain: Terrain, names: Sequence[str]
) -> tuple[dict[str, Paint], set[str]]:
    """The paint of those names that the terrain has, and all the names that it has.

    `terrain` is what `read_terrain` has just made of the objects. A mesh that lacks a name is 0.
    """
    bare = {each.object_name for each in terrain.scatters if each.choice == "ignore"}
    reader = _PaintReader(terrain, list(dict.fromkeys(names)))
    try:
        with evaluated(objects):
            shown = shown_meshes(objects, reader, {obj for obj in objects if obj.name in bare})
    finally:
        groups = [(mesh, name) for _, mesh, name in reader.groups]
        weights = read_weights(groups) if groups else []
    for (twin, _, name), values in zip(reader.groups, weights, strict=True):
        reader.painted[twin].layers[name] = _Layer("", values[:, None], twin.triangles)
    by_place = {
        (
            obj.name,
            id(each.mesh.vertices),
            None if each.matrix is None else each.matrix.tobytes(),
        ): each.mesh
        for obj, some in zip(objects, shown, strict=True)
        for each in some
    }
    twins = []
    for number in terrain.order:
        shape = (terrain.names[number], id(terrain.meshes[number].vertices))
        instance = by_place.get((*shape, terrain.matrices[number].tobytes()))
        twins.append(instance or by_place[(*shape, None)])
    painted = {twin: reader.painted[twin] for twin in twins}
    known = set().union(*(each.names for each in painted.values()))
    found = {}
    for name in names:
        if name in known or any(name in each.layers for each in painted.values()):
            layers = {twin: each.layers.get(name) for twin, each in painted.items()}
            labels = tuple(reader.materials) if name == MATERIAL else ()
            found[name] = replace(_joined(name, layers, twins, terrain), labels=labels)
    return found, known


def require_paint(
    objects: list[bpy.types.Object],
    terrain: Terrain,
    names: Sequence[str],
    other_names: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> list[Paint]:
    """One for each name, then those of the `optional` ones that there are.

    The error for an unknown name offers `other_names` too.
    """
    for name in names:
        if not (isinstance(name, str) and name):
            raise TerrainSnapError(f"Expected the name of an attribute, got {name!r}.")
    if not (names or optional):
        return []
    found, known = read_paint(objects, terrain, [*names, *optional])
    for name in names:
        if name not in found:
            raise unknown_name(name, [*known, *other_names])
    return [found[name] for name in (*names, *optional) if name in found]


def sample_paint(terrain: Objects, name: str, x: ArrayLike, y: ArrayLike) -> Sampled:
    """On the top layer at each x, y; a plain number or text for one point."""
    objects = as_terrain(terrain)
    ground = read_terrain(objects)
    (paint,) = require_paint(objects, ground, [name])
    values = paint.at_hits(ground.surface.sample(x, y))
    return values if values.ndim else values.item()


def _joined(
    name: str, layers: dict[MeshArrays, _Layer | None], twins: list[MeshArrays], terrain: Terrain
) -> Paint:
    kinds = {layer.channels for layer in layers.values() if layer} or {""}
    if len(kinds) > 1:
        raise TerrainSnapError(
            f'The attribute "{name}" has different types on the terrain\'s objects; '
            "give it one type, or take one object at a time."
        )
    channels = kinds.pop()
    values: list[Floats] = [
        np.zeros((1, len(channels) or 1), np.float32)
    ]  # for the meshes that lack it
    corners = []
    first_rows = {}
    value_count = 1
    row_count = 0
    for twin, layer in layers.items():
        first_rows[twin] = row_count
        row_count += len(twin.triangles)
        corners.append(layer.corners + value_count if layer else np.zeros_like(twin.triangles))
        if layer:
            values.append(layer.values)
            value_count += len(layer.values)
    return Paint(
        name,
        channels,
        np.concatenate(values),
        np.concatenate(corners),
        terrain.first_triangles,
        np.array([first_rows[twin] for twin in twins]),
    )
