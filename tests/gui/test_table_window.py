import shutil

import pytest

from gui.launcher import HERE, PASSED, play


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="install xvfb-run")
def test_the_dialogs_the_panel_and_esc_in_a_real_window(blender, tmp_path):
    script = HERE.parent / "support" / "table_scenarios.py"
    status, output = play(blender, script, "export_cancel_and_import", tmp_path)
    assert status == 0 and PASSED in output and "Traceback" not in output, output
