"""From seated rows to what an engine places: a name, an asset and a transform for each.

1. Whole objects come first, then what each scatter's instances or particles show.
2. For a .glb, the meshes of each are read too, and assets that differ get different names.
3. The names are made legal in the engine, and then Blender's exporter packs the assets.
"""

from contextlib import ExitStack
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Floats, Ints
from ....core.numeric.matrices import apply
from ....core.seating.props import Props
from ....core.tables.engines.placements import Placements
from ....core.tables.export.request import Request
from ...read.evaluation import evaluated
from ...read.meshes import ObjectFields
from ...read.props.asset_meshes import AssetLibrary
from ...read.props.assets import asset_name, told_apart, without_default_names
from ...read.props.hierarchy import Hierarchy
from ...read.props.instance_assets import read_instance_assets, read_particle_assets
from ...read.props.prop_set import PropSet
from ...read.props.rows import InstanceRows, PartRows, Rows
from ...write.gltf_assets import pack_assets
from .engine_seats import raised


class Placed(NamedTuple):
    placements: Placements
    objects: set[Object]  # that they stand for, with the children and the scatters
    parts_left_out: list[str]  # of those objects
    own_shapes: list[str]  # objects that are assets of their own, for the user to export


class _Part(NamedTuple):
    """Some of the placements."""

    names: list[str]
    assets: list[str]
    origins: Floats  # (n, 3)
    linear: Floats  # (n, 3, 3)
    looks: Ints  # (n,): each one's number in the library, if there is one


def list_placements(
    found: PropSet, lifts: Floats, terrain: list[Object], request: Request
) -> Placed:
    """`lifts` are for all the rows."""
    after = raised(found.props, lifts)
    # Objects that are no row themselves, each with its lift. The parts of a mesh stay one mesh.
    others = {obj: lifts[row] for row, group in found.objects.companions.items() for obj in group}
    others |= {each.owners[0]: 0.0 for each in found.sources if isinstance(each, PartRows)}
    scatters = [
        (source, first)
        for source, first in zip(found.sources[1:], found.first_rows[1:], strict=False)
        if source.owners and not isinstance(source, PartRows)
    ]
    emitters = {source.owners[0] for source, _ in scatters}
    roots = [*found.objects.owners, *others]
    families = _families(roots, {*roots, *emitters, *terrain})

    with ExitStack() as cleanup:
        library = AssetLibrary() if request.places_in_gltf else None
        if library:
            cleanup.callback(library.close)
        whole, own_shapes = _whole_objects(found, after, others, families, library)
        parts = [whole, *(_scattered(*scatter, after, library) for scatter in scatters)]
        placements, lost = _joined(parts, library, request)

    objects = {obj for family in families for obj in family} | emitters
    grounds = [f"the mesh of {obj.name}" for obj in emitters.difference(terrain) if _has_faces(obj)]
    return Placed(placements, objects, sorted(grounds) + lost, own_shapes)


def _families(roots: list[Object], apart: set[Object]) -> list[list[Object]]:
    """The objects that each root takes along: not those that are `apart`, nor their children."""
    hierarchy = Hierarchy()
    families = []
    for root in roots:
        family = hierarchy.family(root)
        if hierarchy.children(root):
            own = {root, *(obj for obj in hierarchy.descendants(root, apart) if obj not in apart)}
            family = [obj for obj in family if obj in own]
        families.append(family)
    return families


def _has_faces(obj: Object) -> bool:
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    is_emitter_hidden = bool(obj.particle_systems) and not obj.show_instancer_for_render
    return obj.type == "MESH" and bool(shown.data.polygons) and not is_emitter_hidden


def _whole_objects(
    found: PropSet,
    after: Props,
    others: dict[Object, float],
    families: list[list[Object]],
    library: AssetLibrary | None,
) -> tuple[_Part, list[str]]:
    """Also gives those that the user has to export as assets of their own."""
    owners = found.objects.owners
    objects = [*owners, *others]
    usual_assets = without_default_names(list(map(asset_name, objects)))
    with evaluated([*others, *(obj for obj in owners if obj.modifiers)]):
        matrices = ObjectFields(list(others)).world_matrices()
        assets = told_apart(objects, usual_assets)
    matrices[:, 2, 3] += list(others.values())
    names = found.names[: len(owners)] + [obj.name for obj in others]
    own_shapes = [name for name, a, b in zip(names, assets, usual_assets, strict=True) if a != b]
    looks = np.zeros(len(objects), np.intp)
    if library:
        own_shapes = []
        with evaluated(list({*objects}.union(*families))):
            looks[:] = library.numbers_of_families(families, objects)
    origins = np.concatenate([after.origin[: len(owners)], matrices[:, :3, 3]])
    linear = np.concatenate([after.linear[: len(owners)], matrices[:, :3, :3]])
    return _Part(names, assets, origins, linear, looks), own_shapes


def _scattered(source: Rows, first: int, after: Props, library: AssetLibrary | None) -> _Part:
    """`first` is the source's first row."""
    owner = source.owners[0]
    read = read_instance_assets if isinstance(source, InstanceRows) else read_particle_assets
    with evaluated([owner]):
        shown = read(owner, library.reader() if library else None)
    # What has no name can still be placed if its mesh goes along.
    assets = without_default_names(
        [kind.name or owner.name * bool(kind.pieces) for kind in shown.kinds]
    )
    looks = [library.number_of(kind.pieces) if library else 0 for kind in shown.kinds]
    rows = first + shown.instance
    return _Part(
        [source.names[row] for row in shown.instance.tolist()],
        [assets[kind] for kind in shown.kind.tolist()],
        after.origin[rows] + apply(after.linear[rows], shown.matrices[:, :3, 3]),
        after.linear[rows] @ shown.matrices[:, :3, :3],
        np.array(looks, np.intp)[shown.kind],
    )


def _joined(
    parts: list[_Part], library: AssetLibrary | None, request: Request
) -> tuple[Placements, list[str]]:
    """Also gives the names of those that cannot be written: with no asset, or no sound place."""
    names = np.array([name for part in parts for name in part.names], object)
    assets = np.array([asset for part in parts for asset in part.assets], object)
    origins = np.concatenate([part.origins for part in parts])
    linear = np.concatenate([part.linear for part in parts])
    is_kept = np.isfinite(origins).all(1) & np.isfinite(linear).all((1, 2)) & assets.astype(bool)

    kept_names = names[is_kept].tolist()
    looks = np.concatenate([part.looks for part in parts])[is_kept].tolist()
    kept_assets = _named_by_look(assets[is_kept].tolist(), looks, kept_names)
    if request.preset:
        kept_assets = request.preset.legal_names(kept_assets)
    packed = None
    if library:
        look_of_asset = dict(zip(kept_assets, looks, strict=True))
        packed = pack_assets({name: library.assets[look] for name, look in look_of_asset.items()})
    placements = Placements(kept_names, kept_assets, origins[is_kept], linear[is_kept], packed)
    return placements, names[~is_kept].tolist()


def _named_by_look(assets: list[str], looks: list[int], names: list[str]) -> list[str]:
    """Of assets that share a name but look different, the first keeps it."""
    own_names: dict[tuple[str, int], str] = {}
    reserved = set(assets)
    used = set()
    for asset, look, name in zip(assets, looks, names, strict=True):
        if (asset, look) in own_names:
            continue
        own = asset
        while own in used or (own != asset and own in reserved):
            own = f"{own} ({name})"
        own_names[asset, look] = own
        used.add(own)
    return [own_names[pair] for pair in zip(assets, looks, strict=True)]
