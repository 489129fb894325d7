import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from terrain_snap.core.numeric.chunks import core_count

EXIT_STATUS = []


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Each worker loads a Blender of its own, and starts more."""
    return min(core_count(), 8)


def pytest_sessionfinish(exitstatus):
    EXIT_STATUS.append(int(exitstatus))


@atexit.register
def leave_before_blenders_teardown():
    """The bpy module hangs at exit if anything still holds it then, as hypothesis can.

    That the add-on itself lets a process end cleanly is tested in processes of its own.
    """
    if EXIT_STATUS and "bpy" in sys.modules:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(EXIT_STATUS[-1])


# Before bpy is imported, so that tests never touch the developer's own Blender settings.
os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp(prefix="terrain-snap-tests-")
atexit.register(shutil.rmtree, os.environ["BLENDER_USER_RESOURCES"], ignore_errors=True)

# Hundreds of commands are started, and with no cache each spends half its time compiling.
if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
    os.environ["PYTHONPYCACHEPREFIX"] = tempfile.mkdtemp(prefix="terrain-snap-bytecode-")
    atexit.register(shutil.rmtree, os.environ["PYTHONPYCACHEPREFIX"], ignore_errors=True)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    # Most examples are seeds, and a smaller seed is no simpler.
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def _from_environment(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {what}")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def data():
    return _from_environment("TERRAIN_SNAP_TEST_DATA", "the folder of reference data")


@pytest.fixture(scope="session")
def blender():
    return _from_environment("TERRAIN_SNAP_BLENDER", "a Blender executable")


@pytest.fixture(autouse=True)
def fresh_scene(request):
    """An empty scene for each test outside `core`, which has to work with no Blender."""
    if not request.path.is_relative_to(Path(__file__).with_name("core")):
        import bpy

        bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)


@pytest.fixture
def addon(fresh_scene):
    import terrain_snap

    terrain_snap.register()
    yield
    terrain_snap.unregister()
