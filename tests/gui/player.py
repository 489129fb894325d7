"""Runs inside Blender: steps a scenario, which is a generator, once for each turn of the main loop.

A scenario's name is a function in a script. It gets a `Window` and a folder for its files.
"""

import runpy
import sys
import traceback
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))


def steps(script, scenario, folder):
    from gui.launcher import PASSED
    from gui.window import ADDON, Window

    bpy.ops.preferences.addon_enable(module=ADDON)
    bpy.context.scene.terrain_snap.auto = False  # the scenarios that are about it turn it on
    window = Window()
    yield from window.settle()
    yield from runpy.run_path(script)[scenario](window, Path(folder))
    yield from window.settle()
    print(PASSED, flush=True)


def step():
    try:
        next(playing)
        return 0.01
    except StopIteration:
        pass
    except Exception:
        traceback.print_exc()
    bpy.ops.wm.quit_blender()
    return None


view = bpy.context.preferences.view
view.show_splash = view.use_save_prompt = view.show_tooltips = False
view.smooth_view = 0
bpy.context.preferences.system.viewport_aa = "FXAA"  # the screen is drawn in software
bpy.context.preferences.filepaths.temporary_directory = sys.argv[-1]
playing = steps(*sys.argv[sys.argv.index("--") + 1 :])
bpy.app.timers.register(step, first_interval=0.1, persistent=True)
