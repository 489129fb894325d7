"""A scenario that draws every panel and menu, in each of its states."""

import bpy

from gui.interface import bare_level, select
from gui.window import ADDON, addon_module
from support.scenes import box, new_collection


def _noting(draw, drawn):
    def noted(self, context):
        draw(self, context)
        drawn.add(type(self).__name__)

    return noted


def the_menu_offers_every_operator(window, folder):
    shown = []
    bpy.types.TERRAIN_SNAP_MT_object.append(lambda menu, _: shown.append(menu.layout.introspect()))
    with window.in_view():
        bpy.ops.wm.call_menu(name="TERRAIN_SNAP_MT_object")
    yield from window.until(lambda: shown, "the menu draws")
    yield from window.press("ESC")
    for name in dir(bpy.ops.terrain_snap):
        assert f"bpy.ops.terrain_snap.{name}(" in str(shown), name


def every_panel_and_menu_draws(window, folder):
    addon, drawn = addon_module("addon"), set()
    drawing = [each for each in addon.CLASSES if hasattr(each, "draw")]
    for each in drawing:
        each.draw = _noting(each.draw, drawn)

    def redraw():
        drawn.clear()
        window.area.tag_redraw()
        yield from window.idle()
        assert drawn >= {each.__name__ for each in drawing if issubclass(each, bpy.types.Panel)}

    settings, session = bpy.context.scene.terrain_snap, bpy.context.window_manager.terrain_snap
    yield from window.show_tab()
    yield from window.open_panels(
        "More Options", "Roads and Plots", "Rules", "Check", "Probe", "Heightmap"
    )
    yield from redraw()
    settings.terrain_collection = new_collection("Empty")
    yield from redraw()
    terrain = yield from bare_level(window)
    yield from redraw()
    watched = addon_module("scene.live.watch").WATCH.peek(terrain)
    assert watched.snapshot.describe() == "Grid 41 × 41, 1 m cells"

    props = box("High", (9, 9, 20)), box("Low", (0, 0, -9)), box("Far", (99, 0, 0)), box("Odd")
    props[3]["terrain_snap_rule"] = "damaged"
    select(box("Lamp", (4, 4, 9)))
    with window.in_view():
        bpy.ops.terrain_snap.pin()
        bpy.ops.terrain_snap.check(scope="ALL")
        bpy.ops.terrain_snap.keep_reading()
        bpy.ops.terrain_snap.export_heights(filepath=str(folder / "table.png"))
    yield from redraw()
    for index, finding in enumerate(session.findings.entries):
        with window.in_view("UI"):
            session.findings.active = index  # as a click on the row does
        yield from redraw()
        (selected,) = bpy.context.view_layer.objects.selected
        assert selected.name == finding.name
        assert (window.space.region_3d.view_location - selected.location).length < 1
    assert index == 3
    session.holder_kind = "COLLECTION"
    for bpy.context.scene.unit_settings.system in ("IMPERIAL", "NONE"):
        yield from redraw()
    select(terrain)
    yield from window.hover(window.space.region_3d.view_location)
    yield from window.press("TAB")
    yield from redraw()
    yield from window.press("TAB")

    for menu in ("TERRAIN_SNAP_MT_object", *addon.MENU_ENTRIES):
        with window.in_view():
            bpy.ops.wm.call_menu(name=menu)
        yield from window.settle()
        yield from window.press("ESC")
    assert "TERRAIN_SNAP_MT_object" in drawn
    area = window.area
    area.type = "PREFERENCES"
    with bpy.context.temp_override(window=window.native, area=area):
        bpy.context.preferences.active_section = "ADDONS"
        bpy.context.window_manager.addon_search = "Terrain Snap"
        bpy.ops.preferences.addon_expand(module=ADDON)
    yield from window.until(lambda: "TerrainSnapPreferences" in drawn, "the preferences draw")
