"""A user's hands and eyes on Blender's window. Whatever waits is a generator: `yield from` it."""

import importlib
import time
from contextlib import contextmanager

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

ADDON = "bl_ext.user_default.terrain_snap"
_PATIENCE = 60  # seconds before a condition counts as never met


def addon_module(name):
    return importlib.import_module(f"{ADDON}.{name}")


class Window:
    def __init__(self):
        self.mouse = (0, 0)

    # Looked up each time, because an undo or a file load can replace them.
    @property
    def native(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return next(area for area in self.native.screen.areas if area.type == "VIEW_3D")

    @property
    def space(self):
        return self.area.spaces.active

    def regions(self, kind="WINDOW"):
        return [region for region in self.area.regions if region.type == kind]

    @contextmanager
    def in_view(self, kind="WINDOW"):
        region = self.regions(kind)[-1]
        with bpy.context.temp_override(window=self.native, area=self.area, region=region):
            yield

    def settle(self):
        """Events sent in one turn are handled in the next, and their result is drawn after that."""
        for _ in range(3):
            yield

    def until(self, condition, what):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting until {what}"
            yield

    def idle(self):
        """Until the add-on's timer has had more turns than it needs to act on anything."""
        turns = []

        def count():
            turns.append(None)
            return 0.1 if len(turns) < 8 else None

        bpy.app.timers.register(count)
        yield from self.until(lambda: len(turns) == 8, "the timers have run")

    def send(self, key, value, **modifiers):
        self.native.event_simulate(key, value, x=self.mouse[0], y=self.mouse[1], **modifiers)

    def move(self, x, y):
        self.mouse = (round(x), round(y))
        self.send("MOUSEMOVE", "NOTHING")
        yield from self.settle()

    def press(self, key, **modifiers):
        self.send(key, "PRESS", **modifiers)
        yield
        self.send(key, "RELEASE", **modifiers)
        yield from self.settle()

    def click(self, x, y):
        yield from self.move(x, y)
        yield from self.press("LEFTMOUSE")

    def pixel_of(self, point, region=None):
        region = region or self.regions()[-1]
        x, y = location_3d_to_region_2d(region, region.data, point)
        return region.x + x, region.y + y

    def hover(self, point, region=None):
        yield from self.move(*self.pixel_of(point, region))

    def look(self, at, distance, tilt=50, turn=20, projection="PERSP"):
        view = self.space.region_3d
        view.view_perspective, view.view_location, view.view_distance = projection, at, distance
        view.view_rotation = Euler(np.radians([tilt, 0, turn])).to_quaternion()
        yield from self.settle()

    def take_tool(self, name):
        with self.in_view():
            bpy.ops.wm.tool_set_by_id(name=name)
        yield from self.settle()

    def remember(self):
        """An undo step for what the scenario has set up."""
        with self.in_view():
            bpy.ops.ed.undo_push(message="Set Up")
        yield from self.settle()

    def is_running(self, operator):
        return any(each.bl_idname == operator for each in self.native.modal_operators)

    def show_tab(self):
        """Opens the sidebar on the Terrain tab."""
        self.space.show_region_ui = True
        sidebar = self.regions("UI")[0]
        yield from self.until(lambda: sidebar.active_panel_category != "UNSUPPORTED", "it opens")
        yield from self.idle()
        sidebar.active_panel_category = "Terrain"
        sidebar.tag_redraw()
        yield from self.settle()

    def open_panels(self, *labels):
        """Python cannot unfold a panel, so these are registered unfolded, under new names."""
        for panel in addon_module("addon").CLASSES:
            if getattr(panel, "bl_parent_id", ""):
                bpy.utils.unregister_class(panel)
                unfolded = panel.bl_label in labels
                panel.bl_options = set() if unfolded else {"DEFAULT_CLOSED"}
                panel.bl_idname = f"TEST_PT_{panel.__name__}_{unfolded}"
                bpy.utils.register_class(panel)
        self.area.tag_redraw()
        yield from self.settle()
