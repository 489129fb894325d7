"""Moving objects by their own channels.

Assigning `matrix_world` would rewrite negative scales and Euler angles, and is wrong under
Child Of, so only `location` and the rotation in use are written, and only where they change.
"""

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Euler, Matrix, Quaternion

from ...core.numeric.arrays import Flags, Floats, Ints
from ...core.numeric.matrices import apply, inverses
from ..read.meshes import ObjectFields
from ..read.props.rows import active_constraints
from .keyframes import Channel, ShiftedCurve, keyed_curves, why_animated

# These set the location outright. Whether any other constraint interferes shows after the move.
_PLACING_CONSTRAINTS = {"COPY_LOCATION", "COPY_TRANSFORMS"}
_LEAK = 1e-6
_ROUNDING = 5e-7  # of a float32 angle
_ROTATION_PATHS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}

_Turn = list[list[float]]  # 3 × 3; mathutils reads lists far quicker than arrays


def _turned_rotation(obj: Object, present: tuple[float, ...], turn: _Turn) -> list[float]:
    """The rotation channel's values after a turn in the parent's frame."""
    mode = obj.rotation_mode
    change = Matrix(turn).to_quaternion()
    if mode == "AXIS_ANGLE":
        axis, angle = (change @ Quaternion(present[1:], present[0])).to_axis_angle()
        return [angle, *axis[:]]
    if mode == "QUATERNION":
        delta = obj.delta_rotation_quaternion.normalized()
        return list((delta.inverted() @ change @ delta @ Quaternion(present))[:])
    delta = Euler(obj.delta_rotation_euler[:], mode).to_quaternion()
    before = Euler(present, mode)
    return list(
        (delta.inverted() @ change @ delta @ before.to_quaternion()).to_euler(mode, before)[:]
    )


class Mover:
    """Moves objects from where they stood when it was made, and can put them back exactly."""

    def __init__(self, objects: list[Object], frames: Floats, shift_keyframes: bool) -> None:
        self._objects = objects
        self._shift_keyframes = shift_keyframes
        self._unframes = inverses(frames)
        fields = ObjectFields(objects)
        self._start = fields.vectors("location")
        self._may_be_held = _may_be_held(objects, fields)
        self._written = self._start.copy()
        self._rotations: dict[int, tuple[str, tuple[float, ...]]] = {}
        self._turned: set[int] = set()
        self._curves: dict[tuple[int, int], ShiftedCurve] = {}

    def _locations(self, rows: Ints, shifts: Floats) -> Floats:
        steps = apply(self._unframes[rows], shifts)
        # A parent turned in float32 leaks a little of a vertical step into the other channels.
        steps[abs(steps) < _LEAK * abs(steps).max(1, keepdims=True, initial=0)] = 0
        return (self._start[rows] + steps).astype(np.float32)

    def _rotation(self, row: int, turn: _Turn) -> tuple[str, list[float]]:
        """The rotation property in use, and its values after a turn."""
        obj = self._objects[row]
        if row not in self._rotations:
            path = _ROTATION_PATHS.get(obj.rotation_mode, "rotation_euler")
            self._rotations[row] = path, tuple(getattr(obj, path))
        path, present = self._rotations[row]
        changes = zip(present, _turned_rotation(obj, present, turn), strict=True)
        return path, [new if abs(new - old) > _ROUNDING else old for old, new in changes]

    def obstacles(
        self, rows: Ints, shifts: Floats, turns: Floats, turning: Flags
    ) -> dict[int, str]:
        """Why each of the rows that cannot make its move cannot."""
        changing = self._locations(rows, shifts) != self._start[rows]
        found = {}
        for place in np.flatnonzero(self._may_be_held[rows]).tolist():
            row = int(rows[place])
            channels = [("location", k) for k in range(3) if changing[place, k]]
            if turning[place]:
                path, values = self._rotation(row, turns[place].tolist())
                present = self._rotations[row][1]
                channels += [(path, k) for k, new in enumerate(values) if new != present[k]]
            if reason := _obstacle(self._objects[row], channels, self._shift_keyframes):
                found[row] = reason
        return found

    def move(self, rows: Ints, shifts: Floats, turns: Floats, turning: Flags) -> None:
        """Shifts are in world space, and turns in the parents' frames."""
        self._write_locations(rows, self._locations(rows, shifts))
        self._restore_rotations(rows[~turning])
        for row, turn in zip(rows[turning].tolist(), turns[turning].tolist(), strict=True):
            path, values = self._rotation(row, turn)
            self._turned.add(row)
            setattr(self._objects[row], path, values)

    def restore(self, rows: Ints | None = None) -> None:
        rows = np.arange(len(self._objects)) if rows is None else rows
        self._write_locations(rows, self._start[rows])
        self._restore_rotations(rows)

    def _restore_rotations(self, rows: Ints) -> None:
        for row in self._turned.intersection(rows.tolist()) if self._turned else ():
            setattr(self._objects[row], *self._rotations[row])
            self._turned.remove(row)

    def _write_locations(self, rows: Ints, locations: Floats) -> None:
        changes = (locations != self._written[rows]) & np.isfinite(locations)
        moving = changes.any(1)
        rows = rows[moving]
        changes = changes[moving]
        # First, so that a restore after an error is complete.
        self._written[rows] = np.where(changes, locations[moving], self._written[rows])
        for row, location in zip(rows.tolist(), self._written[rows].tolist(), strict=True):
            self._objects[row].location = location
        if self._shift_keyframes:
            for place, axis in np.argwhere(changes).tolist():
                self._shift_curves(int(rows[place]), axis)

    def _shift_curves(self, row: int, axis: int) -> None:
        obj = self._objects[row]
        for curve in keyed_curves(obj, [("location", axis)]) if obj.animation_data else ():
            if (row, axis) not in self._curves:
                self._curves[row, axis] = ShiftedCurve(curve)
            self._curves[row, axis].shift(self._written[row, axis] - self._start[row, axis])


def _may_be_held(objects: list[Object], fields: ObjectFields) -> Flags:
    """A quick look, after which most objects need no other."""
    is_locked = fields.flags("lock_location", 3) | fields.flags("lock_rotation", 3)
    is_bound = [
        bool(obj.library or obj.override_library or obj.animation_data or obj.constraints)
        for obj in objects
    ]
    return is_locked | fields.flags("lock_rotation_w", 1) | np.array(is_bound, bool)


def _obstacle(obj: Object, channels: list[Channel], may_shift: bool) -> str:
    if not obj.is_editable:
        return "it is linked from a library; make it local, or make a library override"
    if obj.override_library and obj.override_library.is_system_override:
        return "it is a linked override that is not editable; make the override editable"
    for path, index in channels:
        if _is_locked(obj, path, index):
            return f"its {path.split('_')[0]} is locked; unlock it in the sidebar's Item tab"
    for constraint in active_constraints(obj):
        if (
            constraint.type in _PLACING_CONSTRAINTS
            and constraint.influence == 1
            and getattr(constraint, "mix_mode", "REPLACE") == "REPLACE"
            and getattr(constraint, "use_z", True)
            and not getattr(constraint, "use_offset", False)
        ):
            return why_held(obj)
    return why_animated(obj, channels, may_shift) if obj.animation_data else ""


def _is_locked(obj: bpy.types.Object, path: str, index: int) -> bool:
    if path == "location":
        return obj.lock_location[index]
    if path == "rotation_euler":
        return obj.lock_rotation[index]
    return obj.lock_rotation[index - 1] if index else obj.lock_rotations_4d and obj.lock_rotation_w


def why_held(obj: Object) -> str:
    """The likely cause, for an object that does not go where its channels send it."""
    names = ", ".join(f'"{each.name}"' for each in active_constraints(obj))
    if names:
        return f"it is constrained by {names}; disable the constraint, or apply it"
    if obj.rigid_body:
        return "the rigid body simulation holds it; go to the simulation's first frame"
    return "it did not go where it was sent; check what drives it or its parents"
