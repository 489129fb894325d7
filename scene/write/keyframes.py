"""The curves and drivers that hold an object's transform."""

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Action, AnimData, FCurve, NlaStrip, Object

from ..read.meshes import read_array

Channel = tuple[str, int]  # a property and an index in it
_KEY_PARTS = ("co", "handle_left", "handle_right")


def _curves(action: Action | None, owner: AnimData | NlaStrip) -> list[FCurve]:
    """From Blender 4.4 an action has a slot for each user."""
    if action is None:
        return []
    if not getattr(action, "layers", None) or not hasattr(owner, "action_slot"):
        return list(getattr(action, "fcurves", ()))
    slot = owner.action_slot
    bags = [strip.channelbag(slot) for layer in action.layers for strip in layer.strips if slot]
    return [curve for bag in bags if bag for curve in bag.fcurves]


def _on(curves: Iterable[FCurve], channels: Iterable[Channel]) -> list[FCurve]:
    wanted = set(channels)
    return [
        each for each in curves if (each.data_path, each.array_index) in wanted and not each.mute
    ]


def keyed_curves(obj: Object, channels: Iterable[Channel]) -> list[FCurve]:
    data = obj.animation_data
    return _on(_curves(data.action, data), channels) if data else []


def why_animated(obj: Object, channels: list[Channel], may_shift: bool) -> str:
    """Why animation would undo a change to these channels; empty if it would not."""
    data = obj.animation_data
    driven = _on(data.drivers, channels)
    if driven:
        return f"its {driven[0].data_path} is driven; remove the driver"
    strips = [strip for track in data.nla_tracks if not track.mute for strip in track.strips]
    if any(_on(_curves(strip.action, strip), channels) for strip in strips if not strip.mute):
        return "it is keyframed in an NLA strip; snap a parent of it instead"
    curves = keyed_curves(obj, channels)
    if not curves:
        return ""
    if any(curve.data_path != "location" for curve in curves):
        return "its rotation is keyframed; snap it without Align, Random Heading or Settle"
    if not may_shift:
        return "its location is keyframed; turn on Shift Keyframes to move the whole curve"
    if not data.action.is_editable or any(not curve.keyframe_points for curve in curves):
        return "its keyframes are linked or baked, and cannot be shifted"
    if _is_shared(data):
        return f'its keyframes are shared; make the action "{data.action.name}" single-user'
    return ""


def _is_shared(data: AnimData) -> bool:
    slot = getattr(data, "action_slot", None)
    if hasattr(slot, "users"):
        return len(slot.users()) > 1
    return bool(data.action.users - data.action.use_fake_user > 1)


class ShiftedCurve:
    """A curve that can be moved up and down as a whole, and back to the last bit."""

    def __init__(self, curve: bpy.types.FCurve) -> None:
        self._curve = curve
        self._keys = [read_array(curve.keyframe_points, part, np.float32, 2) for part in _KEY_PARTS]

    def shift(self, amount: float) -> None:
        for part, keys in zip(_KEY_PARTS, self._keys, strict=True):
            self._curve.keyframe_points.foreach_set(
                part, (keys + np.array([0, amount], np.float32)).ravel()
            )
        self._curve.id_data.update_tag()
