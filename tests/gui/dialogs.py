"""Opening and confirming a file dialog, in a scenario."""

import bpy


def open_dialog(window, operator, **options):
    with window.in_view():
        operator("INVOKE_DEFAULT", **options)
    yield from window.until(lambda: len(bpy.context.window_manager.windows) == 2, "a dialog opens")
    yield from window.idle()


def confirm_dialog(window):
    dialog = bpy.context.window_manager.windows[1]
    with bpy.context.temp_override(window=dialog, area=dialog.screen.areas[0]):
        bpy.ops.file.execute()
    yield from window.settle()
