"""Which props an export places, and its report on them. Nothing is written to the scene."""

from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Floats
from ....core.numeric.matrices import apply
from ....core.numeric.rows import rows_of
from ....core.report import some_names
from ....core.seating.stacking import measure_all
from ....core.steps import Steps, stage
from ....core.surfaces.geometry import Geometry
from ....core.tables.engines.placements import Placements
from ....core.tables.export.pipeline import TriedProps
from ...read.evaluation import evaluated, update
from ...read.meshes import ObjectFields
from ...read.props.assets import asset_name, particle_assets, told_apart, without_default_names
from ...read.props.hierarchy import terrain_and_its_parents
from ...read.props.instance_assets import ShownAssets, read_instance_assets
from ...read.props.prop_set import PropSet, Task
from ...read.props.rows import InstanceRows, ParticleRows, PartRows, Rows
from ...read.props.surroundings import without_sky
from ...read.terrain.scatter import has_particles, scatter_choice, scatter_count
from ...settings.rules import Rulebook
from ..seating.results import Verdicts
from .engine_props import NO_ENGINE_GROUND, judge
from .engine_seats import raised, seat_on_engine

_EXAMPLES = 3  # of props, in a warning


def shown_props() -> list[Object]:
    """All that is visible and renders, except lights and the like that have no rule."""
    update()  # or the view layer lacks what a script has just linked
    objects = bpy.context.view_layer.objects
    return without_sky([obj for obj in objects if obj.visible_get() and not obj.hide_render])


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
    task: Task, staying: set[Object], engine_ground: Geometry, layer: str, tolerance: float
) -> Steps[TriedProps]:
    """`staying` objects are draped or graded to. `layer` is the one that the table holds."""
    seats = yield from stage(seat_on_engine(task, staying, engine_ground, layer, tolerance), 0, 0.9)
    yield 0.9
    found = seats.found
    rules = found.props.rule[: found.count]
    missed = np.flatnonzero(np.isnan(seats.lifts[: found.count]))
    lifts = np.nan_to_num(seats.lifts)
    too_far = np.flatnonzero(abs(lifts[: found.count]) > rules["max_move"])
    lifts[too_far] = 0
    after = raised(found.props, lifts)

    verdicts = Verdicts(found, "ok")
    verdicts.distance[found.usable] = abs(lifts[found.usable])
    has_limits = np.isfinite(rules["max_slope"]) | np.isfinite(rules["max_gap"])
    doubtful = np.concatenate([seats.aloft, seats.shaped, too_far, np.flatnonzero(has_limits)])
    doubtful = np.intersect1d(doubtful, found.usable)
    if len(doubtful):
        measures = measure_all(found.site(engine_ground), found.shapes, after, doubtful)
        # On a bridge, a prop may be any way above the table, or over no part of it.
        counts = ~np.isin(doubtful, seats.aloft) | (measures.gap < 0)
        judge(verdicts, found, doubtful[counts], rows_of(measures, counts), tolerance)
    verdicts.set(missed, "missed", NO_ENGINE_GROUND)
    verdicts.skip(found.skipped)
    report = replace(verdicts.result("export", after, []).report, warnings=[])
    placements, own_shapes = _placements(found, lifts)
    unseated = [found.names[row] for row in np.setdiff1d(seats.unseated, too_far)]
    warnings = [*_warnings(unseated, own_shapes, placements), *_left_out(task.objects)]
    return TriedProps(report, warnings, placements)


def _placements(found: PropSet, lifts: Floats) -> tuple[Placements, list[str]]:
    """`lifts` are for all the rows. Also gives the objects that are assets of their own."""
    after = raised(found.props, lifts)
    owners = found.objects.owners
    # Objects that are no row themselves, each with its lift. The parts of a mesh stay one mesh.
    others = {obj: lifts[row] for row, group in found.objects.companions.items() for obj in group}
    others |= {each.owners[0]: 0.0 for each in found.sources if isinstance(each, PartRows)}
    objects = [*owners, *others]
    usual_assets = without_default_names(list(map(asset_name, objects)))
    with evaluated([*others, *(obj for obj in owners if obj.modifiers)]):
        matrices = ObjectFields(list(others)).world_matrices()
        assets = told_apart(objects, usual_assets)
    matrices[:, 2, 3] += list(others.values())
    names = found.names[: len(owners)] + [obj.name for obj in others]
    own_shapes = [name for name, a, b in zip(names, assets, usual_assets, strict=True) if a != b]

    origins = [after.origin[: len(owners)], matrices[:, :3, 3]]
    linears = [after.linear[: len(owners)], matrices[:, :3, :3]]
    for source, first in zip(found.sources[1:], found.first_rows[1:], strict=False):
        shown = _assets_within(source)
        rows = first + shown.instance
        names += [found.names[row] for row in rows.tolist()]
        assets += without_default_names(shown.names)
        origins.append(after.origin[rows] + apply(after.linear[rows], shown.matrices[:, :3, 3]))
        linears.append(after.linear[rows] @ shown.matrices[:, :3, :3])
    origin = np.concatenate(origins)
    linear = np.concatenate(linears)
    is_finite = np.isfinite(origin).all(1) & np.isfinite(linear).all((1, 2))
    kept = np.flatnonzero(is_finite & np.array(assets, object).astype(bool))
    placements = Placements(
        [names[k] for k in kept], [assets[k] for k in kept], origin[kept], linear[kept]
    )
    return placements, own_shapes


def _assets_within(source: Rows) -> ShownAssets:
    owner = source.owners[0]
    with evaluated([owner]):
        if isinstance(source, InstanceRows):
            return read_instance_assets(owner)
        names = particle_assets(owner) if isinstance(source, ParticleRows) else []
    return ShownAssets(np.arange(len(names)), names, np.tile(np.eye(4), (len(names), 1, 1)))


def _left_out(objects: list[Object]) -> Iterator[str]:
    if instancers := [obj.name for obj in objects if obj.instance_type in ("VERTS", "FACES")]:
        yield (
            f"The copies on the vertices or faces of {some_names(instancers)} are one placement; "
            "use Make Instances Real, or scatter with Geometry Nodes."
        )
    if thinned := [obj.name for obj in objects if obj.modifiers and _hides_particles(obj)]:
        yield (
            f"Only the particles that the viewport shows are placed for {some_names(thinned)}; "
            "set its Viewport Display amount to 100%."
        )


def _hides_particles(obj: Object) -> bool:
    return any(system.settings.display_percentage < 100 for system in obj.particle_systems)


def _warnings(unseated: list[str], own_shapes: list[str], placements: Placements) -> Iterator[str]:
    if own_shapes:
        yield (
            f"Shaped unlike their copies, and so assets of their own: {some_names(own_shapes)}; "
            "export each with its modifiers and children."
        )
    if unseated:
        examples = ", ".join(unseated[:_EXAMPLES])
        yield (
            f"Some props are off their seats in Blender, such as {examples}, "
            "and are seated in the placements; to keep a prop's height, pin it "
            "or give the contact that it was snapped with."
        )
    if sheared := [placements.names[row] for row in np.flatnonzero(placements.sheared)]:
        yield (
            f"Sheared, which a placement cannot hold: {some_names(sheared)}; "
            "apply the uneven scale of their parents."
        )
