"""Scenarios for Snap and Slide."""

import bpy
import numpy as np

from gui.interface import bare_level, channels, gap, select
from support.scenes import box, world_triangles


def snap_has_a_shortcut_one_undo_step_and_a_redo_panel(window, folder):
    terrain = yield from bare_level(window)
    select(box("A", (3, 2, 9)), box("B", (-6, 1, -9)), terrain)
    start = channels("A", "B", "Terrain")
    yield from window.remember()
    yield from window.hover((0, 0, 0))
    yield from window.press("END")
    assert abs(gap("A")) < 1e-3 and abs(gap("B")) < 1e-3

    yield from window.press("F9")  # draws the redo panel
    yield from window.press("ESC")
    bpy.context.window_manager.operators[-1].offset = 2
    with window.in_view():
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    yield from window.settle()
    assert abs(gap("A") - 2) < 1e-3
    assert bpy.context.scene.terrain_snap.offset == 2, "Check would call it floating otherwise"
    yield from window.press("Z", ctrl=True)
    assert channels("A", "B", "Terrain") == start


def slide_cancels_confirms_and_undoes(window, folder):
    yield from bare_level(window)
    select(box("A", (-2, 0, 9)), box("B", (2, 0, 9)))
    start = channels("A", "B")
    yield from window.remember()
    ground = world_triangles(bpy.data.objects["Terrain"]).reshape(-1, 3)
    target = ground[np.hypot(*(ground[:, :2] - (5, -6)).T).argmin()]

    def drag():
        yield from window.hover((0, 0, 0))
        yield from window.press("END", shift=True)
        assert window.is_running("TERRAIN_SNAP_OT_slide")
        yield from window.hover(target)
        for _ in range(6):
            yield from window.press("WHEELUPMOUSE")
        (a, turn, _), (b, _, _) = channels("A", "B")
        np.testing.assert_allclose(np.add(a, b)[:2] / 2, target[:2], atol=0.1)
        np.testing.assert_allclose(np.subtract(b, a)[:2], (0, 4), atol=1e-4)
        np.testing.assert_allclose(turn, (0, 0, np.pi / 2), atol=1e-4)
        assert abs(gap("A")) < 1e-3 and abs(gap("B")) < 1e-3

    for key in ("ESC", "RIGHTMOUSE"):
        yield from drag()
        yield from window.press(key)
        assert channels("A", "B") == start and not window.native.modal_operators

    yield from drag()
    placed = channels("A", "B")
    yield from window.press("NUMPAD_PLUS")
    assert window.space.region_3d.view_distance < 35, "navigation passes through"
    yield from window.press("LEFTMOUSE")
    assert channels("A", "B") == placed and not window.native.modal_operators
    yield from window.press("F9")
    yield from window.press("ESC")
    yield from window.press("Z", ctrl=True)
    assert channels("A", "B") == start
    yield from window.press("Z", ctrl=True, shift=True)
    assert channels("A", "B") == placed

    yield from window.press("END", shift=True)
    assert window.is_running("TERRAIN_SNAP_OT_slide")
    bpy.ops.wm.read_homefile()
    yield from window.hover((1, 1, 0))
    assert not window.native.modal_operators
