"""What Follow Terrain has moved, for as long as an undo may ask for it again.

It adds no undo step, since one pushed from a timer would split a stroke from its result and wipe
the redo history. So Blender may take a stroke back and leave the props, or the reverse. Each state
of the terrain has a signature, and the props are put where they were in that state.
"""

import zlib
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ..read.meshes import read_array
from ..read.terrain.surface import Terrain

_CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
Channels = tuple[tuple[float, ...], ...]


def channels_of(obj: Object) -> Channels:
    return tuple(getattr(obj, name)[:] for name in _CHANNELS)


def signature_of(terrain: Terrain) -> int:
    signature = zlib.crc32(terrain.matrices.tobytes())
    for mesh in terrain.meshes:
        signature = zlib.crc32(np.ascontiguousarray(mesh.vertices).data, signature)
    return signature


class _Entry(NamedTuple):
    signatures: tuple[int, int]  # before and after
    moves: dict[int, tuple[Channels, Channels]]  # the same, by each object's `session_uid`


class Journal:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._done = 0  # how many of them the scene is after

    def record(self, before: int, after: int, start: dict[Object, Channels]) -> None:
        """Of an edit between two signatures, with its props' channels at the `start`."""
        moves = {
            obj.session_uid: (old, new)
            for obj, old in start.items()
            if (new := channels_of(obj)) != old
        }
        self._entries[self._done :] = [_Entry((before, after), moves)]
        del self._entries[: -max(bpy.context.preferences.edit.undo_steps, 1)]
        self._done = len(self._entries)

    def rewind(self, signature: int) -> bool:
        """Puts the props as they were on that terrain, unless a user has moved them. If it can."""
        states = [each.signatures[0] for each in self._entries[:1]]
        states += [each.signatures[1] for each in self._entries]
        matches = [number for number, each in enumerate(states) if each == signature]
        if not matches:
            return False
        self._done = min(matches, key=lambda number: abs(number - self._done))
        wanted: dict[int, Channels] = {}
        known: set[tuple[int, Channels]] = set()
        for number, entry in enumerate(self._entries):
            for identity, (old, new) in entry.moves.items():
                known |= {(identity, old), (identity, new)}
                wanted[identity] = new if number < self._done else wanted.get(identity, old)
        for obj in bpy.context.scene.objects if wanted else ():
            if obj.session_uid in wanted and (obj.session_uid, channels_of(obj)) in known:
                # Also where they are right: an undo may restore them and leave the matrix stale.
                for name, values in zip(_CHANNELS, wanted[obj.session_uid], strict=True):
                    setattr(obj, name, values)
        return True


class Places:
    """Where every object is. What moves in the same edit as the terrain has followed already."""

    def __init__(self) -> None:
        self._identities = read_array(bpy.data.objects, "session_uid", np.int32)
        self._matrices = read_array(bpy.data.objects, "matrix_world", np.float32, 16)

    def moved_since(self) -> set[int]:
        """By `session_uid`."""
        now = Places()
        both, old, new = np.intersect1d(self._identities, now._identities, return_indices=True)
        return set(both[(self._matrices[old] != now._matrices[new]).any(1)].tolist())
