"""Which props an export places, and its report on them. Nothing is written to the scene."""

from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object

from ...core.numeric.arrays import Floats
from ...core.report import some_names
from ...core.seating.props import rows_of
from ...core.seating.stacking import measure_all
from ...core.surfaces.geometry import Geometry
from ...core.tables.export import TriedProps
from ...core.tables.placements import Placements
from ...core.tables.steps import Steps, stage
from ..read.assets import asset_name, particle_assets, without_default_names
from ..read.evaluation import evaluated, update
from ..read.hierarchy import terrain_and_its_parents
from ..read.inner_rows import InstanceRows, ParticleRows
from ..read.instances import read_instance_assets
from ..read.meshes import ObjectFields
from ..read.props import PropSet, Task
from ..read.scatter import has_particles, scatter_choice, scatter_count
from ..read.surroundings import without_sky
from ..settings.rules import Rulebook
from .engine_props import NO_ENGINE_GROUND, judge
from .engine_seats import raised, seat_on_engine
from .results import Verdicts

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
    placements = _placements(found, lifts)
    unseated = [found.names[row] for row in np.setdiff1d(seats.unseated, too_far)]
    return TriedProps(report, list(_warnings(unseated, placements)), placements)


def _placements(found: PropSet, lifts: Floats) -> Placements:
    """`lifts` are for all the rows."""
    after = raised(found.props, lifts)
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
    assets = without_default_names([*assets, *map(asset_name, others)])
    origins = np.concatenate([after.origin[: found.count], matrices[:, :3, 3]])
    linear = np.concatenate([after.linear[: found.count], matrices[:, :3, :3]])
    is_finite = np.isfinite(origins).all(1) & np.isfinite(linear).all((1, 2))
    kept = np.flatnonzero(is_finite & np.array(assets, object).astype(bool))
    return Placements(
        [names[k] for k in kept], [assets[k] for k in kept], origins[kept], linear[kept]
    )


def _warnings(unseated: list[str], placements: Placements) -> Iterator[str]:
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
