"""Props seated on the engine's ground, for the placements file. Nothing is written to the scene.

They only rise or fall, so that their rotations and scales stay those of any other export.
"""

from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object

from ...core.numeric.arrays import Flags, Floats, Ints
from ...core.report import some_names
from ...core.seating.measure import measure
from ...core.seating.props import Props, rows_of
from ...core.seating.settings import OPTIONS
from ...core.seating.stacking import measure_all, seat_all
from ...core.surfaces.geometry import BOTTOM, TOP, Geometry
from ...core.tables.export import TriedProps
from ...core.tables.placements import Placements
from ...core.tables.steps import Steps
from ..read.assets import asset_name, particle_assets
from ..read.evaluation import evaluated, update
from ..read.hierarchy import terrain_and_its_parents
from ..read.inner_rows import InstanceRows, ParticleRows, PartRows
from ..read.instances import read_instance_assets
from ..read.meshes import ObjectFields
from ..read.props import PropSet, Task, read_props
from ..read.scatter import has_particles, scatter_choice, scatter_count
from ..settings.rules import Rulebook
from ..write.modifier import find_modifier
from .engine_props import NO_ENGINE_GROUND, judge
from .results import Verdicts

_NOT_PROPS = {"CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER"}


def shown_props() -> list[Object]:
    """All that is visible and renders, except lights and the like that have no rule."""
    update()  # or the view layer lacks what a script has just linked
    rulebook = Rulebook()
    return [
        obj
        for obj in bpy.context.view_layer.objects
        if obj.visible_get()
        and not obj.hide_render
        and (obj.type not in _NOT_PROPS or rulebook.says_how_to_seat(obj))
    ]


def placed_scatters(tiles: list[Object]) -> list[Object]:
    """The terrain's objects whose own scatter is placed, and so is no part of the table."""
    rulebook = Rulebook()
    with evaluated(tiles):
        return [
            obj
            for obj in tiles
            if (has_particles(obj) or scatter_count(obj))
            and scatter_choice(obj, rulebook) != "ground"
        ]


def placing_task(task: Task, scatters: list[Object]) -> Task:
    not_props = {*terrain_and_its_parents(task.terrain or []), *task.supports}
    objects = [obj for obj in task.objects if obj not in not_props]
    return replace(task, objects=[*objects, *scatters], finds_scatters=True)


def place_props(
    task: Task, engine_ground: Geometry, layer: str, tolerance: float
) -> Steps[TriedProps]:
    """`layer` is the one that the table holds."""
    yield 0.0
    found, in_blender = _read_and_seat(task, tolerance)
    yield 0.5
    rows = found.usable
    start = _raised(found.props, in_blender)
    is_aloft = _on_other_layers(found, start, rows, layer, tolerance)
    is_shaped = _are_shaped(found)[rows]
    lifts = _lifts(found, engine_ground, start, rows[~is_aloft & ~is_shaped])
    is_missed = np.isnan(lifts[rows])
    lifts += np.nan_to_num(in_blender)
    is_too_far = abs(lifts[rows]) > found.props.rule["max_move"][rows]
    lifts[rows[is_too_far]] = 0
    after = _raised(found.props, lifts)
    yield 0.9

    verdicts = Verdicts(found, "ok")
    verdicts.distance[rows] = abs(lifts[rows])
    rules = found.props.rule[rows]
    has_limits = np.isfinite(rules["max_slope"]) | np.isfinite(rules["max_gap"])
    is_doubtful = is_aloft | is_shaped | is_too_far | has_limits
    if is_doubtful.any():
        measures = measure_all(found.site(engine_ground), found.shapes, after, rows[is_doubtful])
        # On a bridge, a prop may be any way above the table, or over no part of it.
        on_bridge = is_aloft[is_doubtful] & ~(measures.gap < 0)
        judge(
            verdicts, found, rows[is_doubtful][~on_bridge], rows_of(measures, ~on_bridge), tolerance
        )
    verdicts.set(rows[is_missed], "missed", NO_ENGINE_GROUND)
    verdicts.skip(found.skipped)
    report = replace(verdicts.result("export", after, []).report, warnings=[])
    placements = _placements(found, np.nan_to_num(lifts))
    was_off = [found.names[row] for row in np.flatnonzero(abs(in_blender) > tolerance)]
    return TriedProps(report, list(_warnings(was_off, placements)), placements)


def _read_and_seat(task: Task, tolerance: float) -> tuple[PropSet, Floats]:
    """The props, and how far each row is below its seat in Blender.

    One that seems to float may stand on another prop, or on a bridge that is no terrain. It is
    then made to stack, whatever it was snapped with, so that it keeps that place.
    """
    with read_props(task) as found:
        lifts = _lifts_in_blender(found)
    stacks = found.props.rule["stack"][: found.count]
    usable = found.usable
    floating = usable[~(lifts[usable] >= -tolerance) & ~stacks[usable]]
    if not len(floating):
        return found, lifts
    # Only for props that stack does the source read every shape, and the scenery.
    with read_props(
        replace(task, settings=replace(task.settings, stack=True), on_scenery=True)
    ) as wider:
        stack = wider.props.rule["stack"]
        stack[: wider.count] = stacks
        stack[floating] = True
        gaps = measure_all(wider.site(), wider.shapes, wider.props, floating).gap
        stack[floating] = abs(gaps) <= tolerance
        return (wider, _lifts_in_blender(wider)) if stack[floating].any() else (found, lifts)


def _lifts_in_blender(found: PropSet) -> Floats:
    rows = found.usable
    return _lifts(found, found.terrain.geometry, found.props, rows[~_are_shaped(found)[rows]])


def _lifts(found: PropSet, ground: Geometry, props: Props, free: Ints) -> Floats:
    """For every row: 0 unless it is `free`, and NaN if it then has no ground."""
    unturning = props._replace(rule=props.rule.copy())
    unturning.rule["align"] = 0
    fixed = np.ones(len(props.shape), bool)
    fixed[free] = False
    return seat_all(found.site(ground), found.shapes, unturning, fixed).shift[:, 2]


def _raised(props: Props, lifts: Floats) -> Props:
    origin = props.origin.copy()
    origin[:, 2] += np.nan_to_num(lifts)
    return props._replace(origin=origin)


def _are_shaped(found: PropSet) -> Flags:
    """The rows that are part of a mesh which was fitted to the ground, and so cannot move."""
    flags = [[bool(obj.modifiers and find_modifier(obj)) for obj in found.objects.owners]]
    flags += [[isinstance(each, PartRows)] * len(each.names) for each in found.sources[1:]]
    return np.concatenate(flags).astype(bool)


def _on_other_layers(
    found: PropSet, seated: Props, rows: Ints, layer: str, tolerance: float
) -> Flags:
    """Which of the rows stand on a layer of the terrain that the table leaves out."""
    terrain = found.terrain.geometry
    is_aloft = np.zeros(len(rows), bool)
    if not terrain.layered:
        return is_aloft
    x, y, _ = seated.origin[rows].T
    layered = np.flatnonzero(terrain.heights(x, y, TOP) - terrain.heights(x, y, BOTTOM) > tolerance)
    some = rows_of(seated, rows[layered])
    own_gap = measure(found.site(), found.shapes, some).gap
    some.rule["layer"] = OPTIONS["layer"].values.index(layer)
    gap = measure(found.site(), found.shapes, some).gap
    is_aloft[layered] = (abs(gap) > tolerance) & (abs(own_gap) <= tolerance)
    return is_aloft


def _placements(found: PropSet, lifts: Floats) -> Placements:
    """`lifts` are for all the rows."""
    after = _raised(found.props, lifts)
    assets = [asset_name(obj) for obj in found.objects.owners]
    # Objects that are no row themselves, each with its lift.
    others = {obj: lifts[row] for row, group in found.objects.companions.items() for obj in group}
    for source in found.sources[1:]:
        owner = source.owners[0]
        with evaluated([owner]):
            if isinstance(source, InstanceRows):
                assets += read_instance_assets(owner)
            elif isinstance(source, ParticleRows):
                assets += particle_assets(owner)
            else:  # the engine has these parts as one mesh
                assets += [""] * len(source.names)
                others[owner] = 0.0
    with evaluated(list(others)):
        matrices = ObjectFields(list(others)).world_matrices()
    matrices[:, 2, 3] += list(others.values())
    names = found.names + [obj.name for obj in others]
    assets += map(asset_name, others)
    origins = np.concatenate([after.origin[: found.count], matrices[:, :3, 3]])
    linear = np.concatenate([after.linear[: found.count], matrices[:, :3, :3]])
    is_finite = np.isfinite(origins).all(1) & np.isfinite(linear).all((1, 2))
    kept = np.flatnonzero(is_finite & np.array(assets, object).astype(bool))
    return Placements(
        [names[k] for k in kept], [assets[k] for k in kept], origins[kept], linear[kept]
    )


def _warnings(was_off: list[str], placements: Placements) -> Iterator[str]:
    if was_off:
        yield (
            f"Off their seats in Blender, but seated in the placements: {some_names(was_off)}; "
            "to keep a prop's height, pin it or give the contact that it was snapped with."
        )
    if sheared := [placements.names[row] for row in np.flatnonzero(placements.sheared)]:
        yield (
            f"Sheared, which a placement cannot hold: {some_names(sheared)}; "
            "apply the uneven scale of their parents."
        )
