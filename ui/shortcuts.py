"""The shortcuts, and the preferences page where they can be changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Context, KeyMap, KeyMapItem

from ..scene.settings.registration import PACKAGE

KEYMAP = "Object Mode"
# End drops things to the floor in Unreal's editor, and is free in both of Blender's keymaps.
SHORTCUTS: dict[str, dict[str, Any]] = {
    "terrain_snap.snap": {"type": "END"},
    "terrain_snap.slide": {"type": "END", "shift": True},
}


@contextmanager
def shortcuts() -> Iterator[None]:
    manager = bpy.context.window_manager
    config = manager.keyconfigs.addon
    for operator, keys in SHORTCUTS.items() if config else ():
        config.keymaps.new(name=KEYMAP).keymap_items.new(operator, value="PRESS", **keys)
    try:
        yield
    finally:
        # Looked up again, because a file load can replace the window manager.
        manager = bpy.context.window_manager
        keymap = manager.keyconfigs.addon.keymaps.get(KEYMAP) if manager.keyconfigs.addon else None
        for item in _own_items(keymap):
            keymap.keymap_items.remove(item)


def _own_items(keymap: KeyMap | None) -> list[KeyMapItem]:
    return [item for item in keymap.keymap_items if item.idname in SHORTCUTS] if keymap else []


class TerrainSnapPreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.label(text="In the 3D viewport, press N and open the Terrain tab", icon="INFO")
        for item in _own_items(context.window_manager.keyconfigs.user.keymaps.get(KEYMAP)):
            row = layout.row()
            row.prop(item, "active", text=item.name)
            row.prop(item, "type", text="", full_event=True)
