import shutil

import pytest

from gui.launcher import HERE, PASSED, play


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="install xvfb-run")
def test_the_import_dialog_asks_for_a_size_and_frames_the_result(blender, tmp_path):
    status, output = play(
        blender, HERE / "scenarios_import.py", "a_picture_and_two_tiles", tmp_path
    )
    assert status == 0 and PASSED in output and "Traceback" not in output, output
