"""The add-on in a real Blender window, driven by simulated mouse and key events."""

import ast
import re
import shutil

import pytest

from gui.launcher import HERE, PASSED, play

# Every public function there is a scenario, and starts from the factory settings.
SCENARIOS = {
    node.name: script
    for script in sorted(HERE.glob("scenarios_*.py"))
    for node in ast.parse(script.read_text(encoding="utf-8")).body
    if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
}
# Blender prints an error in a panel, a handler or a timer, and carries on.
TROUBLE = re.compile(
    r"Traceback|Error\b|\.py:\d+|rna_ui|uiItem|(property|menu) .*not found|unknown operator"
)

pytestmark = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="install xvfb-run")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(blender, scenario, tmp_path):
    status, output = play(blender, SCENARIOS[scenario], scenario, tmp_path)
    assert status == 0 and PASSED in output and not TROUBLE.search(output), output


def test_an_error_in_a_panel_would_be_noticed(blender, tmp_path):
    script = tmp_path / "faulty.py"
    script.write_text(
        "import bpy\n"
        "def scenario(window, folder):\n"
        "    bpy.types.TERRAIN_SNAP_PT_main.append(lambda panel, context: 1 / 0)\n"
        "    yield from window.show_tab()\n"
    )
    _, output = play(blender, script, "scenario", tmp_path)
    assert PASSED in output and TROUBLE.search(output), output
