"""Measuring draped and graded things where they are now, against any ground."""

from typing import NamedTuple

import bpy
import numpy as np

from ....core.report import Item, some_names
from ....core.shaping.clearance import clearance
from ....core.shaping.grade.beds import is_long_and_thin
from ....core.shaping.sheets import Sheet
from ....core.shaping.sole import find_sole
from ....core.shaping.tolerances import DRAPE_ERROR, LONG, ROAD_LIFT, VISIBLE_GAP
from ....core.surfaces.geometry import Geometry
from ...read.evaluation import evaluated
from ...read.meshes import ObjectFields
from ...read.metric import in_metres, in_units, metric_ground
from ...read.terrain.scatter import has_nodes
from ...read.things import Thing, read_thing, read_things
from ...write.modifier.records import drape_record
from ...write.modifier.staleness import has_stale_points
from ..seating.results import NO_GROUND
from .drape import drape_groups
from .grade.beds import Families, read_works
from .marks import Marks, find_marks

_STALE = "it was edited after it was shaped; run Snap again"
_PARTS = {"drape": "it", "road": "the road", "floor": "the floor"}


class Underside(NamedTuple):
    """The sheet and the offset are in metres."""

    name: str
    origin: list[float]
    what: str  # "road", "floor" or "drape"
    sheet: Sheet | None  # None if there is nothing to measure
    offset: float = 0.0  # at which it should lie
    may_float: bool = False
    may_be_pierced: bool = False
    status: str = "ok"  # with no sheet
    reason: str = ""
    distance: float | None = None


def read_undersides(marks: Marks) -> list[Underside]:
    groups = drape_groups(list(marks.draped))
    offsets = {obj: marks.draped[given] for given, group in groups.items() for obj in group}
    families = Families(list(marks.graded))
    found = []
    with evaluated([*families.everything, *offsets]):
        shapes = families.shapes()
        bare = {obj: marks.graded[obj]._replace(margin=0.0) for obj in shapes}
        works = read_works(bare, shapes)
        # Some are too thin to have a floor, but for their margin.
        thin = {obj: marks.graded[obj] for obj, work in works.items() if isinstance(work, str)}
        for obj, work in (works | read_works(thin, shapes)).items():
            grading = marks.graded[obj]
            if has_stale_points(obj):
                found.append(_unmeasured(obj, "stale", _STALE, 0.0))
            elif isinstance(work, str):
                found.append(_unmeasured(obj, "skipped", work))
            else:
                what = "floor" if work.kind == "pad" else "road"
                allowed = grading.mode == "cut", grading.mode == "fill"
                found.append(
                    Underside(obj.name, _origin(obj), what, work.underside, work.depth, *allowed)
                )
        things = read_things(list(offsets))
        found += [_draped_underside(things[obj], offset) for obj, offset in offsets.items()]
    return found


def _origin(obj: bpy.types.Object) -> list[float]:
    return np.nan_to_num(np.array(obj.matrix_world, float)[:3, 3]).tolist()


def _unmeasured(
    obj: bpy.types.Object, status: str, reason: str, distance: float | None = None
) -> Underside:
    return Underside(
        obj.name, _origin(obj), "", None, status=status, reason=reason, distance=distance
    )


def _draped_underside(thing: Thing, offset: float) -> Underside:
    obj = thing.obj
    if has_stale_points(obj):
        return _unmeasured(obj, "stale", _STALE, 0.0)
    if thing.fault():
        return _unmeasured(obj, "skipped", thing.fault())
    record = drape_record(obj)
    if record and record.outcome.status != "draped":  # it was measured whole, and not by its sole
        return _unmeasured(obj, *record.outcome)
    sheet = _sole_of(thing)
    return Underside(
        obj.name, _origin(obj), "drape", sheet if len(sheet.triangles) else None, in_metres(offset)
    )


def _sole_of(thing: Thing) -> Sheet:
    """Its faces, and as flat triangles its edges and points, that should be at the offset."""
    shape = thing.sheet
    record = drape_record(thing.obj)
    if thing.is_bare_curve:
        return Sheet(shape.vertices, thing.edges[:, [0, 1, 1]])
    if record:
        is_sole = record.is_sole[: len(shape.vertices)]
    elif thing.has_faces:
        sole = find_sole(shape)
        shape = sole.shape
        is_sole = sole.is_sole
    else:
        is_sole = np.zeros(len(shape.vertices), bool)
    faces = shape.triangles[is_sole[shape.triangles].all(1)]
    edges = shape.edges.ends
    bare = is_sole & (np.bincount(faces.ravel(), minlength=len(is_sole)) == 0)
    rim = edges[bare[edges].all(1)][:, [0, 1, 1]]
    return Sheet(shape.vertices[is_sole], (np.cumsum(is_sole) - 1)[np.concatenate([faces, rim])])


def judge(underside: Underside, ground: Geometry, tolerance: float) -> Item:
    """It is ok, floating, buried, missed, stale or skipped. The distance is the worst error."""

    def item(status: str, reason: str = "", distance: float | None = None) -> Item:
        return Item(underside.name, status, reason, underside.origin, underside.origin, distance)

    if underside.sheet is None:
        return item(underside.status, underside.reason, underside.distance)
    least, most = clearance(underside.sheet, metric_ground(ground))
    if np.isnan(least):
        return item("missed", NO_GROUND)
    too_low = 0.0 if underside.may_be_pierced else max(underside.offset - least, 0.0)
    too_high = 0.0 if underside.may_float else max(most - underside.offset, 0.0)
    allowed = max(in_metres(tolerance), DRAPE_ERROR)
    # Ground that comes through a road shows however little it is, but a floor hides it.
    hidden = allowed if underside.what == "floor" else DRAPE_ERROR
    if min(too_low, -least) > hidden and underside.offset >= 0:
        part = _PARTS[underside.what]
        reason = f"the ground comes through {part} by {in_units(-least):.3g}"
        return item("buried", reason, in_units(too_low))
    # A sheet's lift off its bed is only against flicker, and the first release gave it none.
    lift = ROAD_LIFT if underside.what == "road" else 0.0
    if too_low > allowed + lift:
        return item("buried", f"it lies up to {in_units(too_low):.3g} too low", in_units(too_low))
    # A mesh of cells cannot follow a curved road exactly.
    if too_high > max(allowed, VISIBLE_GAP if underside.what == "road" else 0.0):
        return item("floating", f"it floats by up to {in_units(too_high):.3g}", in_units(too_high))
    return item("ok", distance=in_units(max(too_low, too_high)))


class EngineFindings(NamedTuple):
    rest: list[bpy.types.Object]  # of the given objects, those that are plain props
    items: list[Item]  # for the others
    warnings: list[str]  # for the pierced things that were not given


def try_on_engine_ground(
    objects: list[bpy.types.Object],
    terrain: list[bpy.types.Object],
    ground: Geometry,
    tolerance: float,
) -> EngineFindings:
    """Measures all that is draped or graded to in the scene, against an engine's coarser ground."""
    rest = find_marks(objects, terrain).rest
    given = {obj.name for obj in set(objects).difference(rest)}
    marks = find_marks(list({*bpy.context.scene.objects, *objects}), terrain)
    undersides = sorted(read_undersides(marks), key=lambda each: each.name)
    items = [judge(each, ground, tolerance) for each in undersides]
    measured = {each.name for each in undersides if each.sheet}.difference(given)
    pierced = [item for item in items if item.status == "buried" and item.name in measured]
    warnings = []
    if pierced:
        worst = max(item.distance or 0 for item in pierced)
        names = some_names([item.name for item in pierced])
        warnings.append(
            f"In the engine, ground would come through {names}, "
            f"by up to {worst:.3g}; export at a finer resolution."
        )
    own = [
        item._replace(reason=f"in the engine, {item.reason}")
        if item.status in ("buried", "floating")
        else item
        for item in items
        if item.name in given
    ]
    return EngineFindings(rest, own, warnings)


def long_thin_warnings(props: list[bpy.types.Object]) -> list[str]:
    """A road or a wall that is seated as one rigid piece touches the ground at one point."""
    sizes = ObjectFields(props).vectors("dimensions")
    large = [props[row] for row in np.flatnonzero(np.linalg.norm(sizes, axis=1) > in_units(LONG))]
    verdicts: dict[object, bool] = {}
    names = []
    for obj in (obj for obj in large if obj.type in ("MESH", "CURVE")):
        # Copies of one mesh are alike, unless a modifier makes them differ.
        key = obj if obj.modifiers else obj.data
        if key not in verdicts:
            verdicts[key] = not has_nodes(obj) and is_long_and_thin(read_thing(obj).sheet, LONG)
        if verdicts[key]:
            names.append(obj.name)
    if not names:
        return []
    return [
        f"Long and thin, but seated as one rigid piece: {some_names(names)}; drape or grade "
        'such a thing, or give it the rule shaping="none".'
    ]
