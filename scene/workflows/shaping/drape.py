"""Draping objects: read what comes before the modifier, solve, write, and verify."""

from collections.abc import Container, Mapping
from typing import NamedTuple

import bpy
import numpy as np

from ....core.numeric.arrays import Flags, Floats
from ....core.report import GOOD_STATUSES, Item, Report
from ....core.shaping.drape.bends import covered_triangles
from ....core.shaping.drape.faces import Mesh
from ....core.shaping.drape.fit import Fit, fits_of
from ....core.shaping.drape.solver import Draped, drape_meshes, drape_points, drape_wire
from ....core.shaping.options import DRAPE_OFFSET, SHAPING
from ....core.shaping.sheets import Sheet
from ....core.shaping.sole import Sole, find_sole, wire_sole
from ....core.shaping.tolerances import FLAT, HEADROOM, VISIBLE_GAP
from ....core.steps import Steps
from ....core.surfaces.geometry import Geometry
from ...read.evaluation import evaluated, update
from ...read.metric import in_metres, in_units, metric_ground
from ...read.props.hierarchy import Hierarchy, is_grouping_empty
from ...read.terrain.surface import Terrain, read_terrain
from ...read.terrain.ungraded import not_ignored
from ...read.things import Thing, followers_of, guiding_curve, read_unshaped
from ...settings.rules import readable_rule
from ...write.modifier.data import put_helpers_away
from ...write.modifier.records import DrapeOutcome, drape_notes, drape_record, is_draped
from ...write.modifier.shapes import raise_instances, raise_points, replace_shape
from ...write.modifier.stack import (
    ModifierEdits,
    has_other_modifiers,
    is_in_effect,
    why_no_modifier,
)
from ...write.modifier.staleness import is_stale
from ..seating.results import NO_GROUND

MOST_COVERED = 5_000_000  # triangles of ground; 100 km of slab road on a 1 m grid covers half
_DRAPEABLE = {"MESH", "CURVE", "FONT"}
NOT_REPEATABLE = "its modifiers give another shape each time they run; apply them"
_NO_FACES = "it has no faces; drape a mesh with faces, or a curve"
_EVEN_OUT = "smooth its steep parts, or model it level"
_VERTICES_AT_ONCE = 2000
_HIDDEN_DEPTH = 0.005  # that is rounding, where a curved side meets the ground
_MITRE = 1.5  # how much thicker a bevel may be at a bend
_TOO_LARGE = f"it covers over {MOST_COVERED:,} triangles of ground; split it up"


class _Job(NamedTuple):
    """One thing that is to be draped anew."""

    thing: Thing
    sole: Sole
    offset: float  # in the scene's units
    checksum: str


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
    """Each object is draped, unchanged, floating, buried, missed or skipped."""
    snapshot = read_terrain(terrain, scatter_as_props)
    groups = drape_groups(list(offsets))
    members = list(dict.fromkeys(obj for group in groups.values() for obj in group))
    tiles = set(terrain)
    reasons = {
        obj: "it is the terrain" if obj in tiles else why_no_modifier(obj) for obj in members
    }
    usable = [obj for obj in members if not reasons[obj]]
    outcomes: dict[bpy.types.Object, DrapeOutcome] = {}
    with evaluated(usable):
        things = read_unshaped(usable)
        reasons |= {obj: _why_not(thing) for obj, thing in things.items()}
        jobs: list[_Job] = []
        for given, group in groups.items():
            together = [things[obj] for obj in group if not reasons[obj]]
            checksum = _checksum(together, offsets[given], snapshot)
            earlier = {thing.obj: _outcome_if_current(thing.obj, checksum) for thing in together}
            if all(earlier.values()):
                outcomes |= {obj: each for obj, each in earlier.items() if each}
                continue
            for thing, sole in zip(together, _soles(together), strict=True):
                jobs.append(_Job(thing, sole, offsets[given], checksum))
            if sum(len(job.thing.own_vertices) for job in jobs) >= _VERTICES_AT_ONCE:
                outcomes |= _drape_all(jobs, metric_ground(snapshot.geometry), edits)
                jobs = []
                yield len(outcomes) / len(members)
        outcomes |= _drape_all(jobs, metric_ground(snapshot.geometry), edits)
        update()
        astray = [obj for obj in outcomes if edits.has_changed(obj) and is_stale(obj)]
        edits.take_back(astray)
    reasons |= dict.fromkeys(astray, NOT_REPEATABLE)
    outcomes |= {obj: DrapeOutcome("skipped", reason) for obj, reason in reasons.items() if reason}
    items = []
    for obj in members:
        status, reason, distance = outcomes[obj]
        origin = None if status == "skipped" else np.array(obj.matrix_world)[:3, 3].tolist()
        items.append(Item(obj.name, status, reason, origin, origin, distance))
    warnings = [
        f'"{item.name}" is draped, but {item.reason}.'
        for item in items
        if item.reason and item.status in GOOD_STATUSES
    ]
    return Report("drape", items, warnings=snapshot.warnings + warnings)


def _why_not(thing: Thing) -> str:
    has_shape = thing.has_faces or thing.is_bare_curve or len(thing.instances)
    return thing.fault() or ("" if has_shape else _NO_FACES)


def _checksum(things: list[Thing], offset: float, ground: Terrain) -> str:
    total = ground.checksum
    for thing in things:
        total = thing.checksum(total)
    return f"{total:08x} {offset:.6g}"


def _outcome_if_current(obj: bpy.types.Object, checksum: str) -> DrapeOutcome | None:
    """What was found last time, if it still shows what was made from just the same."""
    record = drape_record(obj)
    if not (record and record.checksum == checksum and is_in_effect(obj)):
        return None
    if record.outcome.status == "draped":
        return record.outcome._replace(status="unchanged")
    return record.outcome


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


def _drape_all(
    jobs: list[_Job], ground: Geometry, edits: ModifierEdits
) -> dict[bpy.types.Object, DrapeOutcome]:
    outcomes = {
        job.thing.obj: DrapeOutcome("skipped", _TOO_LARGE)
        for job in jobs
        if covered_triangles(job.thing.sheet.corners, ground) > MOST_COVERED
    }
    jobs = [job for job in jobs if job.thing.obj not in outcomes]
    if not jobs:
        return outcomes
    meshes = [_mesh(job) for job in jobs]
    offsets = [in_metres(job.offset) for job in jobs]
    is_wire = [job.thing.is_bare_curve for job in jobs]
    solid = [row for row, wire in enumerate(is_wire) if not wire]
    solids = iter(
        drape_meshes([meshes[row] for row in solid], ground, [offsets[row] for row in solid])
    )
    results = [
        drape_wire(mesh.soles, mesh.edges, ground, offset) if wire else next(solids)
        for mesh, offset, wire in zip(meshes, offsets, is_wire, strict=True)
    ]
    fits = fits_of(meshes, results, offsets, ground)
    for job, draped, fit in zip(jobs, results, fits, strict=True):
        outcomes[job.thing.obj] = _write(job, draped, fit, ground, edits)
    return outcomes


def _mesh(job: _Job) -> Mesh:
    thing = job.thing
    vertices = thing.sheet.vertices
    # What has only instances has no vertices in its sole.
    is_own = thing.has_faces or thing.is_bare_curve
    soles = job.sole.under_own(vertices) if is_own else _on_sole(vertices, job.sole)
    return Mesh(vertices, soles, thing.faces, thing.edges)


def _on_sole(points: Floats, sole: Sole) -> Floats:
    return np.column_stack([points[:, :2], sole.heights(points)])


def _write(
    job: _Job, draped: Draped, fit: Fit, ground: Geometry, edits: ModifierEdits
) -> DrapeOutcome:
    thing = job.thing
    offset = in_metres(job.offset)
    lifts, is_adrift = drape_points(_on_sole(thing.instance_origins, job.sole), ground, offset)
    rises = np.concatenate([draped.rise, lifts])
    if np.isnan(rises).all():
        return DrapeOutcome("missed", NO_GROUND)
    remark = _remark(np.concatenate([draped.is_bridged, is_adrift]), draped.step)
    farthest = in_units(np.fmax.reduce(abs(rises)))
    outcome = _misfit(thing, fit, offset) or DrapeOutcome("draped", remark, farthest)

    notes = drape_notes(job.offset, fit.over_sole <= FLAT, job.checksum, outcome)
    draped = draped._replace(rise=np.where(np.isnan(draped.rise), 0, draped.rise))
    if draped.is_cut:
        replace_shape(edits, thing, draped, notes)
    else:
        raise_points(edits, thing, draped.rise, notes)
    raise_instances(edits, thing, np.where(np.isnan(lifts), 0, lifts))
    is_as_before = outcome.status == "draped" and not edits.has_reshaped(thing.obj)
    return outcome._replace(status="unchanged") if is_as_before else outcome


def _misfit(thing: Thing, fit: Fit, offset: float) -> DrapeOutcome | None:
    depth = fit.sunk - max(offset, 0)
    if depth > _HIDDEN_DEPTH:
        reason = f"parts of it are up to {in_units(fit.sunk):.3g} too low; {_EVEN_OUT}"
        return DrapeOutcome("buried", reason, in_units(fit.sunk))
    height = max(fit.afloat, fit.over_sole.max(initial=0) - _thickness(thing))
    if height > VISIBLE_GAP:
        reason = f"parts of it float by up to {in_units(height):.3g}; {_EVEN_OUT}"
        return DrapeOutcome("floating", reason, in_units(height))
    return None


def _thickness(thing: Thing) -> float:
    """The most that any of it may be above its sole. Only a curve's own bevel tells."""
    curve = thing.obj.data
    if thing.obj.type != "CURVE" or has_other_modifiers(thing.obj) or curve.taper_object:
        return np.inf
    section = curve.bevel_object if curve.bevel_mode == "OBJECT" else None
    across = section.dimensions.length if section else 2 * curve.bevel_depth
    controls = (each for line in curve.splines for each in (*line.points, *line.bezier_points))
    radius = max((each.radius for each in controls), default=1)
    scale = np.linalg.norm(thing.matrix[:3, :3], 2)
    return float(_MITRE * (across + 2 * curve.extrude) * max(radius, 1) * scale)


def _remark(is_bridged: Flags, step: float) -> str:
    if is_bridged.any():
        return "a part has no ground under it, and is bridged from its neighbours"
    if step > HEADROOM:
        return f"it crosses a step of {in_units(step):.3g} in the ground"
    return ""
