"""Which props an export places, and its report on them. Nothing is written to the scene."""

from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object

from ....core.numeric.rows import rows_of
from ....core.report import some_names
from ....core.steps import Steps, stage
from ....core.surfaces.geometry import Geometry
from ....core.tables.engines.placements import Placements
from ....core.tables.export.pipeline import TriedProps
from ....core.tables.export.request import Request
from ...read.evaluation import evaluated, update
from ...read.props.hierarchy import terrain_and_its_parents
from ...read.props.prop_set import Task
from ...read.props.surroundings import has_a_surface, is_shown
from ...read.terrain.scatter import has_particles, scatter_choice, scatter_count
from ...settings.rules import Rulebook
from ..seating.results import Statuses
from .engine_props import NO_ENGINE_GROUND, judge, lifts_to_table, measures_on
from .engine_seats import raised, seat_on_engine
from .placement_list import Placed, list_placements

_EXAMPLES = 3  # of props, in a warning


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
    task: Task, staying: set[Object], engine_ground: Geometry, request: Request
) -> Steps[TriedProps]:
    """`staying` objects are draped or graded to."""
    tolerance = request.tolerance
    seating = seat_on_engine(task, staying, engine_ground, request.layer, tolerance)
    seats = yield from stage(seating, 0, 0.9)
    yield 0.9
    found = seats.found
    rules = found.props.rule[: found.count]
    missed = np.flatnonzero(np.isnan(seats.lifts[: found.count]))
    lifts = np.nan_to_num(seats.lifts)
    too_far = np.flatnonzero(abs(lifts[: found.count]) > rules["max_move"])
    lifts[too_far] = 0
    after = raised(found.props, lifts)

    verdicts = Statuses(found, "ok")
    verdicts.distance[found.usable] = abs(lifts[found.usable])
    has_limits = np.isfinite(rules["max_slope"]) | np.isfinite(rules["max_gap"])
    doubtful = np.concatenate([seats.aloft, seats.shaped, too_far, np.flatnonzero(has_limits)])
    doubtful = np.intersect1d(doubtful, found.usable)
    if len(doubtful):
        lifts_due = np.nan_to_num(seats.lifts) - lifts
        lifts_due[seats.aloft] = lifts_to_table(after, seats.aloft, engine_ground)
        measures = measures_on(found, engine_ground, after, doubtful, lifts_due)
        # On a bridge, a prop may be any way above the table, or over no part of it.
        counts = ~np.isin(doubtful, seats.aloft) | (measures.gap < 0)
        judge(verdicts, found, doubtful[counts], rows_of(measures, counts), tolerance)
    verdicts.set(missed, "missed", NO_ENGINE_GROUND)
    verdicts.skip(found.skipped)
    report = replace(verdicts.result("export", after, []).report, warnings=[])
    placed = list_placements(found, lifts, task.terrain or [], request)
    unseated = [found.names[row] for row in np.setdiff1d(seats.unseated, too_far)]
    warnings = [
        *_left_out(placed, task.terrain or []),
        *_warnings(unseated, placed.own_shapes, placed.placements),
        *_incomplete(task.objects, request.places_in_gltf),
    ]
    return TriedProps(report, warnings, placed.placements)


def _left_out(placed: Placed, terrain: list[Object]) -> Iterator[str]:
    """What can be seen in Blender, and will be neither in the table nor among the placements."""
    update()  # or the view layer still lists the passing objects of the export
    held = {*placed.objects, *terrain}
    missing = [
        obj.name
        for obj in bpy.context.view_layer.objects
        if obj not in held and has_a_surface(obj) and is_shown(obj)
    ]
    if names := some_names(sorted(missing) + placed.parts_left_out):
        yield (
            f"Visible, but not among the placements: {names}; "
            "to place a thing where it is, give it the contact fixed, and not ignore."
        )


def _incomplete(objects: list[Object], holds_meshes: bool) -> Iterator[str]:
    instancers = [obj.name for obj in objects if obj.instance_type in ("VERTS", "FACES")]
    if instancers and not holds_meshes:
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
            "or give the contact auto."
        )
    if sheared := [placements.names[row] for row in np.flatnonzero(placements.sheared)]:
        yield (
            f"Sheared, which a placement cannot hold: {some_names(sheared)}; "
            "apply the uneven scale of their parents."
        )
