"""Measuring draped and graded things where they are now, against any ground."""

from typing import NamedTuple

import bpy
import numpy as np

from ...core.report import Item
from ...core.shaping.beds import is_long_and_thin
from ...core.shaping.clearance import clearance
from ...core.shaping.sheets import Sheet
from ...core.shaping.sole import find_sole
from ...core.shaping.tolerances import LONG, VISIBLE_GAP, WELD
from ...core.surfaces.geometry import Geometry
from ..read.evaluation import evaluated
from ..read.meshes import ObjectFields
from ..read.things import Thing, read_thing
from ..write.modifier_records import drape_record
from ..write.modifier_staleness import has_stale_points
from .drape import NO_GROUND, drape_groups
from .grade import listed
from .grade_beds import Families, read_work
from .shaping_marks import Marks

_STALE = "it was edited after it was shaped; run Snap again"


class Underside(NamedTuple):
    name: str
    origin: list[float]
    what: str  # "road", "floor" or "drape"
    sheet: Sheet | None  # None if there is nothing to measure
    offset: float = 0.0  # at which it should lie
    may_float: bool = False
    may_be_pierced: bool = False
    status: str = "ok"  # with no sheet
    reason: str = ""


def read_undersides(marks: Marks) -> list[Underside]:
    groups = drape_groups(list(marks.draped))
    offsets = {obj: marks.draped[given] for given, group in groups.items() for obj in group}
    families = Families(list(marks.graded))
    found = []
    with evaluated([*families.everything, *offsets]):
        for obj, shape in families.shapes().items():
            grading = marks.graded[obj]
            work = read_work(obj, shape, grading._replace(margin=0.0))
            if isinstance(work, str):  # too thin to have a floor, but for its margin
                work = read_work(obj, shape, grading)
            if has_stale_points(obj):
                found.append(_unmeasured(obj, "stale", _STALE))
            elif isinstance(work, str):
                found.append(_unmeasured(obj, "skipped", work))
            else:
                what = "floor" if work.kind == "pad" else "road"
                allowed = grading.mode == "cut", grading.mode == "fill"
                found.append(Underside(obj.name, _origin(obj), what, work.bed.sheet, 0, *allowed))
        found += [_draped_underside(obj, offset) for obj, offset in offsets.items()]
    return found


def _origin(obj: bpy.types.Object) -> list[float]:
    return np.nan_to_num(np.array(obj.matrix_world, float)[:3, 3]).tolist()


def _unmeasured(obj: bpy.types.Object, status: str, reason: str) -> Underside:
    return Underside(obj.name, _origin(obj), "", None, status=status, reason=reason)


def _draped_underside(obj: bpy.types.Object, offset: float) -> Underside:
    if has_stale_points(obj):
        return _unmeasured(obj, "stale", _STALE)
    thing = read_thing(obj)
    if thing.fault():
        return _unmeasured(obj, "skipped", thing.fault())
    sheet = _sole_of(thing)
    return Underside(
        obj.name, _origin(obj), "drape", sheet if len(sheet.vertices) else None, offset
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
        shape, is_sole = sole.shape, sole.is_sole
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
        return item(underside.status, underside.reason)
    least, most = clearance(underside.sheet, ground)
    if np.isnan(least):
        return item("missed", NO_GROUND)
    too_low = 0.0 if underside.may_be_pierced else max(underside.offset - least, 0.0)
    too_high = 0.0 if underside.may_float else max(most - underside.offset, 0.0)
    is_drape = underside.what == "drape"
    if too_low > max(tolerance, WELD):
        if least < 0 <= underside.offset:
            part = "it" if is_drape else f"the {underside.what}"
            return item("buried", f"the ground comes through {part} by {-least:.3g}", too_low)
        return item("buried", f"it lies up to {too_low:.3g} too low", too_low)
    # A mesh of cells cannot follow a curved road exactly.
    if too_high > max(tolerance, WELD if is_drape else VISIBLE_GAP):
        return item("floating", f"it floats by up to {too_high:.3g}", too_high)
    return item("ok", distance=max(too_low, too_high))


def long_thin_warnings(props: list[bpy.types.Object]) -> list[str]:
    """A road or a wall that is seated as one rigid piece touches the ground at one point."""
    sizes = ObjectFields(props).vectors("dimensions")
    large = [props[row] for row in np.flatnonzero(np.linalg.norm(sizes, axis=1) > LONG)]
    verdicts: dict[object, bool] = {}
    names = []
    for obj in (obj for obj in large if obj.type in ("MESH", "CURVE")):
        # Copies of one mesh are alike, unless a modifier makes them differ.
        key = obj if obj.modifiers else obj.data
        if key not in verdicts:
            verdicts[key] = is_long_and_thin(read_thing(obj).sheet)
        if verdicts[key]:
            names.append(obj.name)
    if not names:
        return []
    return [
        f"Long and thin, but seated as one rigid piece: {listed(names)}; drape or grade "
        'such a thing, or give it the rule shaping="none".'
    ]
