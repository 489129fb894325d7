"""A script that a worker process runs by its path, in Python or in a Blender with no add-ons.

It loads the very copy of the package that started it, under the same name.
"""

import gc
import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    gc.disable()  # loading makes many objects and no garbage; the worker turns it on again
    name, wheels, folder = sys.argv[-3:]
    if wheels:
        sys.path.append(wheels)
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    importlib.import_module(f"{name}.cli.workers.worker").serve(Path(folder))
