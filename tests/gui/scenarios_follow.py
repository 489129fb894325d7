"""Scenarios for Follow Terrain."""

import bpy

from gui.interface import bare_level, gap, select, take_a_brush
from gui.window import addon_module
from support.scenes import box, grid_object, new_collection


def _following_level(window):
    terrain = yield from bare_level(window, grid_object(height=lambda x, y: 0))
    trees = new_collection("Trees")
    addon_module("api").set_rule(trees, contact="rest")
    box("Tree", (0, 0, 0), trees), box("Loose", (1.2, 0, 0))
    bpy.context.scene.terrain_snap.follow = True
    select(terrain)
    yield from window.look((0, 0, 0), 20, tilt=10)
    yield from window.remember()
    yield from window.idle()


def _tree_height():
    return bpy.data.objects["Tree"].location.z


def follow_waits_for_the_end_of_a_sculpt_stroke(window, folder):
    yield from _following_level(window)
    with window.in_view():
        bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode="SCULPT")
    yield from take_a_brush(window)
    yield from window.hover((-1, 0, 0))
    window.send("LEFTMOUSE", "PRESS")
    for x in (-0.5, 0, 0.5, 1, 0.5, 0, -0.5, 0, 0.5):
        yield from window.hover((x, 0, 0))
    yield from window.idle()
    assert window.is_running("SCULPT_OT_brush_stroke")
    assert _tree_height() == 0
    window.send("LEFTMOUSE", "RELEASE")
    yield from window.until(lambda: _tree_height() > 0.02, "the tree rises")
    risen, updates = _tree_height(), []
    bpy.app.handlers.depsgraph_update_post.append(lambda *_: updates.append(None))
    yield from window.idle()
    assert not updates, "it does not loop"

    yield from window.press("Z", ctrl=True)
    yield from window.until(lambda: abs(_tree_height()) < 1e-6, "one undo takes the stroke back")
    yield from window.press("Z", ctrl=True, shift=True)
    yield from window.until(lambda: abs(_tree_height() - risen) < 1e-6, "redo is still there")
    with window.in_view():
        bpy.ops.object.mode_set(mode="OBJECT")
    assert abs(gap("Tree")) < 1e-3 and bpy.data.objects["Loose"].location.z == 0


def follow_waits_for_the_end_of_a_move(window, folder):
    yield from _following_level(window)
    yield from window.hover((0, 0, 0))
    for mode_key, height in ((None, 2), ("TAB", 4)):
        if mode_key:
            yield from window.press(mode_key)
            yield from window.press("A")
        yield from window.press("G")
        yield from window.press("Z")
        window.send("TWO", "PRESS", unicode="2")
        window.send("TWO", "RELEASE")
        yield from window.idle()
        assert window.is_running("TRANSFORM_OT_translate") and _tree_height() == height - 2
        yield from window.press("RET")
        yield from window.until(lambda z=height: _tree_height() == z, "the tree follows")
    yield from window.press("Z", ctrl=True)
    yield from window.until(lambda: _tree_height() == 2, "the tree follows the undo")
