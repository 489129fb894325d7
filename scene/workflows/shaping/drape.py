"""Draping objects: read what comes before the modifier, solve, write, and verify."""

from collections.abc import Container, Mapping
from typing import NamedTuple

import bpy
import numpy as np

from ....core.numeric.arrays import Flags, Floats
from ....core.report import Item, Report
from ....core.shaping.drape.bends import covered_triangles
from ....core.shaping.drape.solver import Draped, drape_faces, drape_points, drape_wire
from ....core.shaping.options import DRAPE_OFFSET, SHAPING
from ....core.shaping.sheets import Sheet
from ....core.shaping.sole import Sole, find_sole, wire_sole
from ....core.shaping.tolerances import FLAT, HEADROOM
from ....core.steps import Steps
from ....core.surfaces.geometry import Geometry
from ...read.evaluation import evaluated, update
from ...read.metric import in_metres, in_units, metric_ground
from ...read.props.hierarchy import Hierarchy, is_grouping_empty
from ...read.terrain.surface import read_terrain
from ...read.terrain.ungraded import not_ignored
from ...read.things import Thing, followers_of, guiding_curve, read_things
from ...settings.rules import readable_rule
from ...write.modifier.data import put_helpers_away
from ...write.modifier.records import drape_notes, is_draped
from ...write.modifier.shapes import raise_instances, raise_points, replace_shape
from ...write.modifier.stack import ModifierEdits, bypassed, why_no_modifier
from ...write.modifier.staleness import is_stale
from ..seating.results import NO_GROUND

MOST_COVERED = 5_000_000  # triangles of ground; 100 km of slab road on a 1 m grid covers half
_DRAPEABLE = {"MESH", "CURVE", "FONT"}
NOT_REPEATABLE = "its modifiers give another shape each time they run; apply them"
_NO_FACES = "it has no faces; drape a mesh with faces, or a curve"
_TOO_LARGE = f"it covers over {MOST_COVERED:,} triangles of ground; split it up"


class _Outcome(NamedTuple):
    status: str
    reason: str = ""
    distance: float | None = None  # the farthest that a point moves
    warning: str = ""


def drape_objects(
    objects: list[bpy.types.Object], terrain: list[bpy.types.Object], offset: float
) -> Steps[Report]:
    offsets = dict.fromkeys(not_ignored(objects), DRAPE_OFFSET.checked(offset))
    put_helpers_away()
    with ModifierEdits() as edits:
        report = yield from drape_each(offsets, terrain, edits)
        yield 1.0
    return report


def drape_groups(objects: list[bpy.types.Object]) -> dict[bpy.types.Object, list[bpy.types.Object]]:
    """What is draped as one: a thing with its children, and a curve with what is arrayed along it.

    The key is the one that was given.
    """
    if not objects:
        return {}
    hierarchy = Hierarchy()
    given = set(objects)
    leaders: dict[bpy.types.Object, bpy.types.Object] = {}
    for obj in objects:
        curve = guiding_curve(obj)
        leader = curve if curve and (curve in given or is_draped(curve)) else obj
        if leader not in leaders or leader == obj:
            leaders[leader] = obj
    followers = followers_of(list(leaders))
    groups = {}
    for leader in hierarchy.topmost(list(leaders), staying=set()):
        family = [leader, *drapeable_children(leader, hierarchy)]
        family += [each for member in family for each in followers.get(member, ())]
        is_only_a_handle = is_grouping_empty(leader) and len(family) > 1
        groups[leaders[leader]] = list(dict.fromkeys(family[1:] if is_only_a_handle else family))
    return groups


def drapeable_children(obj: bpy.types.Object, hierarchy: Hierarchy) -> list[bpy.types.Object]:
    """Without cutters and the like, which never render, and those whose rule keeps them rigid."""
    shaped = [
        each
        for each in hierarchy.descendants(obj)
        if each.type in _DRAPEABLE
        and not each.hide_render
        and readable_rule(each).get(SHAPING.name) != "none"
    ]
    return not_ignored(shaped) if shaped else []


def drape_each(
    offsets: Mapping[bpy.types.Object, float],
    terrain: list[bpy.types.Object],
    edits: ModifierEdits,
    scatter_as_props: Container[bpy.types.Object] = (),
) -> Steps[Report]:
    """Each object is draped, unchanged, missed or skipped."""
    snapshot = read_terrain(terrain, scatter_as_props)
    ground = metric_ground(snapshot.geometry)
    groups = drape_groups(list(offsets))
    members = list(dict.fromkeys(obj for group in groups.values() for obj in group))
    tiles = set(terrain)
    reasons = {
        obj: "it is the terrain" if obj in tiles else why_no_modifier(obj) for obj in members
    }
    usable = [obj for obj in members if not reasons[obj]]
    outcomes = {}
    with evaluated(usable):
        with bypassed(usable):
            things = read_things(usable)
        reasons |= {obj: _why_not(thing) for obj, thing in things.items()}
        for given, group in groups.items():
            together = [things[obj] for obj in group if not reasons[obj]]
            for thing, sole in zip(together, _soles(together), strict=True):
                outcomes[thing.obj] = _drape(thing, sole, ground, offsets[given], edits)
                yield len(outcomes) / len(members)
        update()
        astray = [
            obj for obj, each in outcomes.items() if each.status == "draped" and is_stale(obj)
        ]
        edits.take_back(astray)
    reasons |= dict.fromkeys(astray, NOT_REPEATABLE)
    outcomes |= {obj: _Outcome("skipped", reason) for obj, reason in reasons.items() if reason}
    items = []
    for obj in members:
        status, reason, distance, _ = outcomes[obj]
        origin = None if status == "skipped" else (things[obj].matrix[:3, 3] * in_units(1)).tolist()
        items.append(Item(obj.name, status, reason, origin, origin, distance))
    warnings = [outcomes[obj].warning for obj in members if outcomes[obj].warning]
    return Report("drape", items, warnings=snapshot.warnings + warnings)


def _why_not(thing: Thing) -> str:
    has_shape = thing.has_faces or thing.is_bare_curve or len(thing.instances)
    return thing.fault() or ("" if has_shape else _NO_FACES)


def _soles(things: list[Thing]) -> list[Sole]:
    """Solids that go together share a sole, so that a rail stays over its road."""
    solids = [thing.sheet for thing in things if thing.has_faces]
    shared = find_sole(Sheet.joined(solids)) if solids else None

    def sole_of(thing: Thing) -> Sole:
        if shared and thing.has_faces:
            return shared
        if thing.is_bare_curve:
            return wire_sole(thing.sheet.vertices, thing.edges)
        return find_sole(Sheet(thing.instance_origins, thing.sheet.triangles))

    return [sole_of(thing) for thing in things]


def _on_sole(points: Floats, sole: Sole) -> Floats:
    return np.column_stack([points[:, :2], sole.heights(points)])


def _drape(
    thing: Thing, sole: Sole, ground: Geometry, offset: float, edits: ModifierEdits
) -> _Outcome:
    if covered_triangles(thing.sheet.corners, ground) > MOST_COVERED:
        return _Outcome("skipped", _TOO_LARGE)
    vertices = thing.sheet.vertices
    soles = vertices if thing.is_bare_curve else _on_sole(vertices, sole)
    draped = _new_shape(thing, soles, ground, in_metres(offset))
    lifts, is_adrift = drape_points(
        _on_sole(thing.instance_origins, sole), ground, in_metres(offset)
    )
    rises = np.concatenate([draped.rise, lifts])
    if np.isnan(rises).all():
        return _Outcome("missed", NO_GROUND)

    height_over_sole = vertices[:, 2] - soles[:, 2]
    notes = drape_notes(offset, draped.vertices.of(height_over_sole) <= FLAT)
    draped = draped._replace(rise=np.nan_to_num(draped.rise))
    if draped.is_cut:
        changed = replace_shape(edits, thing, draped, notes)
    else:
        changed = raise_points(edits, thing, draped.rise, notes)
    changed |= raise_instances(edits, thing, np.nan_to_num(lifts))

    reason = _remark(np.concatenate([draped.is_bridged, is_adrift]), draped.step)
    warning = f'"{thing.obj.name}" is draped, but {reason}.' if reason else ""
    return _Outcome(
        "draped" if changed else "unchanged", reason, in_units(np.nanmax(abs(rises))), warning
    )


def _new_shape(thing: Thing, soles: Floats, ground: Geometry, offset: float) -> Draped:
    if thing.is_bare_curve:
        return drape_wire(soles, thing.edges, ground, offset)
    return drape_faces(thing.sheet.vertices, soles[:, 2], thing.faces, thing.edges, ground, offset)


def _remark(is_bridged: Flags, step: float) -> str:
    if is_bridged.any():
        return "a part has no ground under it, and is bridged from its neighbours"
    if step > HEADROOM:
        return f"it crosses a step of {in_units(step):.3g} in the ground"
    return ""
