"""The assets that an object's node instances show, as an engine is to place them."""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from ....core.numeric.arrays import Floats, Ints
from ....core.numeric.ragged import expand
from .assets import asset_name
from .instances import (
    UNUSED_LEVEL,
    GeometrySet,
    Reference,
    geometry_of,
    has_geometry_sets,
    instance_probe,
    placings,
)


class ShownAssets(NamedTuple):
    """An instance shows none, one or several. Nodes may have moved each within the instance."""

    instance: Ints  # (n,), as `read_instances` numbers them
    names: list[str]
    matrices: Floats  # (n, 4, 4), relative to the instance


def read_instance_assets(obj: Object) -> ShownAssets:
    """Call it inside `evaluated`."""
    return _assets_in(geometry_of(obj)) if has_geometry_sets() else _probed_assets(obj)


def _assets_in(geometry: GeometrySet) -> ShownAssets:
    _, kinds = placings(geometry)
    of_kinds = [_assets_of(each) for each in (geometry.instance_references() if len(kinds) else ())]
    names = [name for own, _ in of_kinds for name in own]
    matrices = np.concatenate([np.empty((0, 4, 4)), *(own for _, own in of_kinds)])
    starts = np.cumsum([0] + [len(own) for own, _ in of_kinds])
    instance, asset = expand(starts[kinds], np.diff(starts)[kinds])
    return ShownAssets(instance, [names[k] for k in asset.tolist()], matrices[asset])


def _assets_of(shown: Reference) -> tuple[list[str], Floats]:
    if shown is None:
        return [], np.empty((0, 4, 4))
    if isinstance(shown, Object | Collection):
        return [asset_name(shown)], np.eye(4)[None]
    nested, _ = placings(shown)
    if len(nested) and not shown.mesh:
        within = _assets_in(shown)
        return within.names, nested[within.instance] @ within.matrices
    if shown.name in bpy.data.objects:  # an Object Info node names geometry after its object
        return [asset_name(bpy.data.objects[shown.name])], np.eye(4)[None]
    return [shown.name or (shown.mesh.name if shown.mesh else "")], np.eye(4)[None]


def _probed_assets(obj: Object) -> ShownAssets:
    """Blender 4.2 does not list an instanced collection, so its members are placed one by one."""
    rows = []
    names = []
    matrices = []
    within_an_asset = set()
    with instance_probe(obj) as probe:
        for each in bpy.context.evaluated_depsgraph_get().object_instances:
            if not (each.is_instance and each.parent.original == probe):
                continue
            levels = tuple(level for level in each.persistent_id if level != UNUSED_LEVEL)
            if any(levels[depth:] in within_an_asset for depth in range(1, len(levels))):
                continue
            within_an_asset.add(levels)
            shown = each.instance_object.original
            is_bare_geometry = shown == probe
            rows.append(levels[-1])
            names.append(each.object.data.name if is_bare_geometry else asset_name(shown))
            matrices.append(np.array(each.matrix_world, float))
    return ShownAssets(np.array(rows, np.intp), names, np.reshape(matrices, (-1, 4, 4)))
