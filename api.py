"""The public workflows: objects and options in, a report out.

`objects` and `terrain` are each an object, a collection, or a list of those. Lengths are in
Blender units. Every error that a caller can cause is a `TerrainSnapError`.
"""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

from bpy.types import Object as _Object
from numpy.typing import ArrayLike as _ArrayLike

from .core import Surface, TerrainSnapError
from .core.report import Item, Report
from .core.seating.settings import DEFAULTS as _DEFAULTS
from .core.seating.settings import EXPORTED_PROP_OPTIONS as _EXPORTED_PROP_OPTIONS
from .core.seating.settings import Settings as _Settings
from .core.shaping import options as _shaping_options
from .core.shaping.grade.report import GradeReport
from .core.steps import run_steps as _run_steps
from .core.tables import options as _table_options
from .core.tables.export.result import ExportReport
from .core.tables.read.reading import Paths as _Paths
from .scene.read.objects import Objects
from .scene.read.objects import as_objects as _as_objects
from .scene.read.objects import as_terrain as _as_terrain
from .scene.read.props.prop_set import Task as _Task
from .scene.read.terrain.paint import Sampled as _Sampled
from .scene.read.terrain.paint import sample_paint as _sample_paint
from .scene.read.terrain.surface import read_terrain as _read_terrain
from .scene.settings import rules as _rules
from .scene.workflows.level import check_level as _check_level
from .scene.workflows.level import snap_level as _snap_level
from .scene.workflows.seating import pin as _pins
from .scene.workflows.shaping.drape import drape_objects as _drape_objects
from .scene.workflows.shaping.grade.site import grade_objects as _grade_objects
from .scene.workflows.shaping.restore import restore_objects as _restore_objects
from .scene.workflows.tables.export import SceneExport as _SceneExport
from .scene.workflows.tables.importing import import_table as _import_table

__all__ = [
    "ExportReport",
    "GradeReport",
    "Item",
    "Report",
    "TerrainSnapError",
    "check",
    "clear_rule",
    "drape",
    "export_heights",
    "get_rule",
    "grade",
    "import_heights",
    "pin",
    "restore",
    "sample_attribute",
    "set_rule",
    "snap",
    "surface",
    "unpin",
]


def surface(terrain: Objects) -> Surface:
    """The terrain as Blender evaluates it now, in world space.

    The result is a snapshot: call again after an edit. That is cheap if nothing has changed.
    """
    return _read_terrain(terrain).surface


def sample_attribute(terrain: Objects, name: str, x: _ArrayLike, y: _ArrayLike) -> _Sampled:
    """A vertex group, attribute, colour or UV map on the top layer at each x, y; NaN for a miss.

    Corners are mixed by u and v, and a face's value is taken whole. "material" gives names.
    """
    return _sample_paint(terrain, name, x, y)


def snap(
    objects: Objects,
    terrain: Objects | None = None,
    *,
    contact: str = _DEFAULTS.contact,
    align: float = _DEFAULTS.align,
    max_tilt: float | None = _DEFAULTS.max_tilt,
    offset: float = _DEFAULTS.offset,
    layer: str = _DEFAULTS.layer,
    stack: bool = _DEFAULTS.stack,
    random_heading: bool = _DEFAULTS.random_heading,
    seed: int = _DEFAULTS.seed,
    shift_keyframes: bool = _DEFAULTS.shift_keyframes,
    dry_run: bool = False,
    supports: Objects | None = None,
    grouping: str = _DEFAULTS.grouping,
    align_axis: str = _DEFAULTS.align_axis,
    max_move: float | None = _DEFAULTS.max_move,
    max_slope: float | None = _DEFAULTS.max_slope,
    max_gap: float | None = _DEFAULTS.max_gap,
    direction: str = _DEFAULTS.direction,
    keep_held: bool = _DEFAULTS.keep_held,
    joined: bool = _DEFAULTS.joined,
    progress: Callable[[float], None] | None = None,
) -> Report:
    """Seat the props on the terrain. Each is moved, unchanged, missed or skipped.

    `contact="auto"` leaves what is held, and plants or settles the rest on whatever is under it.
    With no terrain, the ground is every other visible mesh. `supports` are more things to stand on.
    A prop's rule wins over the options. `progress` is told the fraction done, and cancels by
    raising. After an error or a cancel, every object is as it was.
    """
    settings = _Settings.checked(locals())
    task = _Task.checked(objects, terrain, settings, supports)
    return _run_steps(_snap_level(task, bool(dry_run)), progress).report


def check(
    objects: Objects,
    terrain: Objects | None = None,
    *,
    tolerance: float = _DEFAULTS.tolerance,
    contact: str = _DEFAULTS.contact,
    align: float = _DEFAULTS.align,
    max_tilt: float | None = _DEFAULTS.max_tilt,
    offset: float = _DEFAULTS.offset,
    layer: str = _DEFAULTS.layer,
    stack: bool = _DEFAULTS.stack,
    supports: Objects | None = None,
    grouping: str = _DEFAULTS.grouping,
    max_slope: float | None = _DEFAULTS.max_slope,
    max_gap: float | None = _DEFAULTS.max_gap,
    direction: str = _DEFAULTS.direction,
    joined: bool = _DEFAULTS.joined,
    progress: Callable[[float], None] | None = None,
) -> Report:
    """Measure, and change nothing. Each prop is ok, floating, buried, missed or skipped.

    With `max_slope` or `max_gap`, one that stands may also be steep or have a gap. Under Auto,
    one that stands on an edge has a gap; under Settle, one may be unstable or intersecting.
    """
    settings = _Settings.checked(locals())
    task = _Task.checked(objects, terrain, settings, supports)
    return _run_steps(_check_level(task), progress).report


def pin(
    objects: Objects,
    terrain: Objects | None,
    *,
    contact: str = _DEFAULTS.contact,
    layer: str = _DEFAULTS.layer,
) -> Report:
    """Write each prop's present height above the ground into its rule, for `snap` to keep.

    With `contact="auto"` it is what holds the prop that is kept, so a sign stays on its house.
    """
    settings = _Settings.checked(locals())
    return _pins.pin_props(_Task.checked(objects, terrain, settings)).report


def unpin(objects: Objects) -> Report:
    """Remove the pins, and leave the rest of each rule."""
    return _pins.unpin_objects(_as_objects(objects, "objects"))


def drape(
    objects: Objects,
    terrain: Objects,
    *,
    offset: float = _shaping_options.DRAPE_OFFSET.default,
    progress: Callable[[float], None] | None = None,
) -> Report:
    """Make meshes and curves follow the ground. Each is draped, unchanged, missed or skipped.

    One that could not be made to lie on it is floating or buried. `progress` is told the fraction
    done, and cancels by raising. After an error or a cancel, every object is as it was.
    """
    steps = _drape_objects(_as_objects(objects, "objects"), _as_terrain(terrain), offset)
    return _run_steps(steps, progress)


def grade(
    objects: Objects,
    terrain: Objects,
    *,
    kind: str = _shaping_options.KIND.default,
    mode: str = _shaping_options.MODE.default,
    margin: float = _shaping_options.MARGIN.default,
    bank: float = _shaping_options.BANK.default,
    reach: float | None = _shaping_options.REACH.default,
    width: float | None = _shaping_options.WIDTH.default,
    balance: bool = _shaping_options.BALANCE.default,
    max_gradient: float | None = _shaping_options.MAX_GRADIENT.default,
    offset: float | None = _shaping_options.GRADE_OFFSET.default,
    clear: bool = _shaping_options.CLEAR.default,
    progress: Callable[[float], None] | None = None,
) -> GradeReport:
    """Make the ground follow buildings and roads. Each is graded, unchanged, missed or skipped.

    Angles are in degrees. The terrain keeps what it was graded to before. `progress` is told the
    fraction done, and cancels by raising. After an error or a cancel, every object is as it was.
    """
    arguments = locals()
    options = {option.name: arguments[option.name] for option in _shaping_options.GRADE_OPTIONS}
    steps = _grade_objects(_as_objects(objects, "objects"), _as_terrain(terrain), options)
    return _run_steps(steps, progress)


def restore(objects: Objects) -> Report:
    """Undo drape, grade, and the seating of instances and parts, exactly.

    A graded building or road loses its pad or bed. Each is restored, unchanged or skipped.
    """
    return _restore_objects(_as_objects(objects, "objects"))


def set_rule(holder: _rules.Holder, **options: object) -> None:
    """Set seating options, `ignore`, `scatter`, or `shaping` and its options, on a holder."""
    _rules.write_rule(holder, get_rule(holder) | options)


def get_rule(holder: _rules.Holder) -> dict[str, Any]:
    """What an object's or a collection's own rule sets; empty if it has none."""
    _rules.check_holder(holder)
    return _rules.read_rule(holder)


def clear_rule(holder: _rules.Holder) -> None:
    """Remove an object's or a collection's own rule, with its pin."""
    _rules.check_holder(holder)
    _rules.write_rule(holder, {})


def export_heights(
    terrain: Objects,
    path: str | PathLike[str],
    *,
    preset: str | None = None,
    resolution: int | Sequence[int] | None = None,
    spacing: float | Sequence[float] | None = None,
    bounds: Sequence[float] | None = None,
    height_range: Sequence[float] | None = None,
    fill: float | None = None,
    tiles: int | Sequence[int] | None = None,
    layer: str = _table_options.LAYER.default,
    sample_type: str | None = None,
    byte_order: str | None = None,
    first_sample: str | None = None,
    diagonal: str | None = None,
    unit_scale: float | None = None,
    preview: bool = _table_options.PREVIEW.default,
    tolerance: float = _table_options.TOLERANCE.default,
    objects: Objects | None = None,
    contact: str = _DEFAULTS.contact,
    align: float = _DEFAULTS.align,
    max_tilt: float | None = _DEFAULTS.max_tilt,
    offset: float = _DEFAULTS.offset,
    stack: bool = _DEFAULTS.stack,
    grouping: str = _DEFAULTS.grouping,
    max_slope: float | None = _DEFAULTS.max_slope,
    max_gap: float | None = _DEFAULTS.max_gap,
    progress: Callable[[float], None] | None = None,
    fill_from: str = _table_options.FILL_FROM.default,
    maps: Sequence[str] | None = None,
    placements: str | PathLike[str] | None = None,
    supports: Objects | None = None,
) -> ExportReport:
    """Write the terrain as a height table, in the format of the path's extension, with a sidecar.

    `objects` are props to try on the engine's ground, and `placements` is a file for their seats
    there. `maps` names pictures to write beside the table. `progress` is told the fraction done,
    and cancels the export by raising. After an error or a cancel, no file has changed.
    """
    arguments = locals()
    declared = (*_table_options.EXPORT_OPTIONS, *_table_options.COMPANION_OPTIONS)
    options = {option.name: arguments[option.name] for option in declared}
    settings = _Settings.checked(
        {each.name: arguments[each.name] for each in _EXPORTED_PROP_OPTIONS}
    )
    return _SceneExport(terrain, path, options, objects, settings, supports).run(progress)


def import_heights(path: _Paths, **hints: object) -> _Object:
    """A new object in the active collection, from a table or a list of tiles.

    The hints are those of `read_table`, and `to_origin`, which moves a table in map coordinates to
    the origin and remembers its place.
    """
    return _import_table(path, hints)[0]
