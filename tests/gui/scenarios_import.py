"""What `test_import_window.py` plays in a real Blender."""

import bpy
import numpy as np

from gui.dialogs import confirm_dialog, open_dialog
from gui.window import addon_module
from support.maps import write_esri

X, Y = np.meshgrid(*[np.linspace(0, 1, 65)] * 2)
RELIEF = (np.sin(7 * X + 1) * np.cos(5 * Y) + X + 1) / 3


def _file_list():
    dialog = bpy.context.window_manager.windows[1]
    area = dialog.screen.areas[0]
    return dialog, area, next(region for region in area.regions if region.type == "WINDOW")


def _click_the_first_file(window):
    """Gives the operator that the dialog is for."""
    dialog, area, region = _file_list()
    for event in (("MOUSEMOVE", "NOTHING"), ("LEFTMOUSE", "PRESS"), ("LEFTMOUSE", "RELEASE")):
        dialog.event_simulate(*event, x=region.x + 80, y=region.y + region.height - 38)
        yield from window.settle()
    yield from window.idle()
    return area.spaces.active.active_operator


def _choose_two_files_by_keys(window):
    dialog, area, region = _file_list()
    with bpy.context.temp_override(window=dialog, area=area, region=region):
        bpy.ops.file.select_walk("INVOKE_DEFAULT", direction="DOWN")
        bpy.ops.file.select_walk("INVOKE_DEFAULT", direction="DOWN", extend=True)
    yield from window.idle()


def _assert_framed(window, obj):
    region = window.regions()[-1]
    corners = addon_module("api").surface(obj).bounds
    (left, low), (right, high) = (window.pixel_of(corner) for corner in corners)
    assert all(region.x < x < region.x + region.width for x in (left, right))
    assert all(region.y < y < region.y + region.height for y in (low, high))
    assert np.hypot(right - left, high - low) > region.width / 10
    assert window.space.clip_end > 2 * window.space.region_3d.view_distance


def a_picture_and_two_tiles(window, folder):
    bpy.data.batch_remove(list(bpy.data.objects))
    import_heights = bpy.ops.terrain_snap.import_heights
    for name in ("raw", "tiles"):
        (folder / name).mkdir()
    (6000 + 57000 * RELIEF).astype("<u2").tofile(folder / "raw" / "shades.r16")
    yield from open_dialog(window, import_heights, filepath=f"{folder}/raw/")
    operator = yield from _click_the_first_file(window)
    assert (operator.width, operator.height, operator.to_origin) == (64, 8, False)
    operator.width = 2000
    operator.height = 300
    yield from confirm_dialog(window)
    yield from window.until(lambda: "shades" in bpy.data.objects, "the picture is imported")
    assert tuple(bpy.data.objects["shades"].dimensions) == (2000, 2000, 300)
    _assert_framed(window, bpy.data.objects["shades"])

    for name, x in (("a", 556000), ("b", 556650)):
        write_esri(folder / "tiles" / f"{name}.asc", 4000 + 90 * RELIEF, (x, 5394000), 10)
    yield from open_dialog(window, import_heights, filepath=f"{folder}/tiles/")
    yield from _choose_two_files_by_keys(window)
    yield from confirm_dialog(window)
    yield from window.until(lambda: "a" in bpy.data.objects, "the tiles are imported")
    tiles = bpy.data.objects["a"]
    assert (tiles.dimensions.xy[:], tiles.location.xy[:]) == ((1290, 640), (0, 0))
    _assert_framed(window, tiles)
