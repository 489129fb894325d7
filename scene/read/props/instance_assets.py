"""The assets that an object's node instances or particles show, as an engine is to place them.

With a `reader`, their meshes are read too.
"""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, DepsgraphObjectInstance, Object

from ....core.numeric.arrays import Floats, Ints
from ....core.numeric.ragged import expand
from ..evaluation import ShownMesh
from ..meshes import MeshReader
from .asset_meshes import within
from .assets import asset_name
from .instances import (
    UNUSED_LEVEL,
    GeometrySet,
    Reference,
    geometry_of,
    has_geometry_sets,
    instance_probe,
    pieces_of,
    placings,
)


class Kind(NamedTuple):
    name: str  # empty for geometry that nodes have made from nothing
    pieces: list[ShownMesh]  # relative to the asset


class ShownAssets(NamedTuple):
    """An instance shows none, one or several. Nodes may have moved each within the instance."""

    instance: Ints  # (n,), as `read_instances` numbers them
    kind: Ints  # (n,)
    matrices: Floats  # (n, 4, 4), relative to the instance
    kinds: list[Kind]


def read_instance_assets(obj: Object, reader: MeshReader | None) -> ShownAssets:
    """Call these inside `evaluated`."""
    if has_geometry_sets():
        return _assets_in(geometry_of(obj), reader)
    return _probed_assets(obj, reader)


def read_particle_assets(obj: Object, reader: MeshReader | None) -> ShownAssets:
    """One for each of its particles that shows a mesh, in Blender's order."""
    found: dict[tuple[str, int], tuple[Kind, Floats]] = {}
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if not (
            each.particle_system and each.parent.original == obj and each.object.type == "MESH"
        ):
            continue
        particle = (each.particle_system.name, each.persistent_id[0])
        is_first = particle not in found
        if is_first:
            settings = each.particle_system.settings
            is_whole = settings.render_type == "COLLECTION" and settings.use_whole_collection
            shown = settings.instance_collection if is_whole else each.instance_object
            found[particle] = Kind(asset_name(shown.original), []), np.array(each.matrix_world)
        kind, frame = found[particle]
        _add_piece(kind, each, None if is_first else frame, reader)
    rows = np.arange(len(found))
    kinds = [kind for kind, _ in found.values()]
    return ShownAssets(rows, rows, np.tile(np.eye(4), (len(rows), 1, 1)), kinds)


def _add_piece(
    kind: Kind, shown: DepsgraphObjectInstance, frame: Floats | None, reader: MeshReader | None
) -> None:
    """`frame` is the asset's place in the world; None if that is this piece's own."""
    if reader and shown.object.type == "MESH" and (mesh := reader.read(shown.object)):
        matrix = np.eye(4) if frame is None else within(frame, np.array(shown.matrix_world))
        is_helper = frame is not None and shown.instance_object.original.hide_render
        kind.pieces.append(ShownMesh(mesh, matrix, is_helper=is_helper))


def _assets_in(geometry: GeometrySet, reader: MeshReader | None) -> ShownAssets:
    _, references = placings(geometry)
    kinds: list[Kind] = []
    numbers: list[Ints] = [np.empty(0, np.intp)]
    matrices: list[Floats] = [np.empty((0, 4, 4))]
    for reference in geometry.instance_references() if len(references) else ():
        shown = _assets_of(reference, reader)
        numbers.append(len(kinds) + shown.kind)
        matrices.append(shown.matrices)
        kinds += shown.kinds
    starts = np.cumsum(list(map(len, numbers)))
    instance, asset = expand(starts[references], np.diff(starts)[references])
    return ShownAssets(
        instance, np.concatenate(numbers)[asset], np.concatenate(matrices)[asset], kinds
    )


def _assets_of(shown: Reference, reader: MeshReader | None) -> ShownAssets:
    """What one reference shows, as a single instance."""
    first = np.zeros(1, np.intp)
    if shown is None:
        return ShownAssets(first[:0], first[:0], np.empty((0, 4, 4)), [])
    if isinstance(shown, Object | Collection):
        name = asset_name(shown)
    elif len(nested := placings(shown)[0]) and not shown.mesh:
        inner = _assets_in(shown, reader)
        matrices = nested[inner.instance] @ inner.matrices
        return inner._replace(instance=0 * inner.instance, matrices=matrices)
    elif shown.name in bpy.data.objects:  # an Object Info node names geometry after its object
        name = asset_name(bpy.data.objects[shown.name])
    else:
        name = shown.name or (shown.mesh.name if shown.mesh else "")
    kind = Kind(name, pieces_of(shown, reader) if reader else [])
    return ShownAssets(first, first, np.eye(4)[None], [kind])


def _probed_assets(obj: Object, reader: MeshReader | None) -> ShownAssets:
    """Blender 4.2 does not list an instanced collection, so its members are placed one by one."""
    rows = []
    kinds: list[Kind] = []
    matrices: list[Floats] = []
    asset_at: dict[tuple[int, ...], int] = {}
    with instance_probe(obj) as probe:
        for each in bpy.context.evaluated_depsgraph_get().object_instances:
            if not (each.is_instance and each.parent.original == probe):
                continue
            levels = tuple(level for level in each.persistent_id if level != UNUSED_LEVEL)
            outer = (asset_at.get(levels[depth:]) for depth in range(1, len(levels)))
            asset = next((number for number in outer if number is not None), None)
            if asset is not None:
                _add_piece(kinds[asset], each, matrices[asset], reader)
                continue
            asset_at[levels] = len(kinds)
            shown = each.instance_object.original
            is_bare_geometry = shown == probe
            rows.append(levels[-1])
            kinds.append(Kind(each.object.data.name if is_bare_geometry else asset_name(shown), []))
            matrices.append(np.array(each.matrix_world, float))
            _add_piece(kinds[-1], each, None, reader)
    numbers = np.arange(len(rows))
    return ShownAssets(np.array(rows, np.intp), numbers, np.reshape(matrices, (-1, 4, 4)), kinds)
