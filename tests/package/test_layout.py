"""The layers of `docs/architecture.md`, held against every import, also those inside functions."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MAY_IMPORT = {
    "core": set(),
    "scene": {"core"},
    "api": {"core", "scene"},
    "demo": {"core", "scene", "api"},
    "cli": {"core", "scene", "api", "demo"},
    "operators": {"core", "scene"},
    "ui": {"core", "scene", "operators"},
}
BLENDER = {"bpy", "bpy_extras", "bmesh", "mathutils"}
DECODES_WITH_BLENDER = "core.tables.formats.blender_images"


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {
    module_name(path): path
    for layer in MAY_IMPORT
    for path in (*(ROOT / layer).rglob("*.py"), *ROOT.glob(f"{layer}.py"))
}


def imported_by(path):
    """Our own modules by their name in the package, and others by their top name."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name.split(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]
        elif isinstance(node, ast.ImportFrom):
            source = [*package[: len(package) + 1 - node.level], *filter(None, [node.module])]
            for each in node.names:
                submodule = ".".join([*source, each.name])
                yield submodule if submodule in MODULES else ".".join(source)


IMPORTS = {name: set(imported_by(path)) for name, path in MODULES.items()}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_go_one_way(layer):
    imported = set().union(*(IMPORTS[name] for name in MODULES if name.split(".")[0] == layer))
    assert "terrain_snap" not in imported, "an absolute import fails in the extension"
    assert {name.split(".")[0] for name in imported & MODULES.keys()} - {layer} <= MAY_IMPORT[layer]


def test_no_modules_import_each_other():
    order = graphlib.TopologicalSorter(IMPORTS).static_order()
    assert MODULES.keys() <= set(order)


def test_one_module_of_the_core_reaches_for_blender():
    users = {name for name in MODULES if name.startswith("core") and IMPORTS[name] & BLENDER}
    assert users == {DECODES_WITH_BLENDER}


def test_the_core_imports_with_no_blender():
    code = "import sys; sys.modules['bpy'] = None; from terrain_snap.core import *; print(Grid)"
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, timeout=60)
    assert b"Grid" in done.stdout, done.stderr


def test_the_wheel_lists_every_package_at_the_extensions_version():
    project, manifest = (
        tomllib.loads((ROOT / name).read_text())
        for name in ("pyproject.toml", "blender_manifest.toml")
    )
    folders = [path.parent for layer in MAY_IMPORT for path in (ROOT / layer).rglob("__init__.py")]
    packages = {
        ".".join(("terrain_snap", *each.relative_to(ROOT).parts)) for each in [ROOT, *folders]
    }
    assert set(project["tool"]["setuptools"]["packages"]) == packages
    assert project["project"]["version"] == manifest["version"]


@pytest.mark.parametrize("name", [name for name in MODULES if name.endswith("tolerances")])
def test_no_threshold_is_set_twice(name):
    statements = ast.parse(MODULES[name].read_text(encoding="utf-8")).body
    names = [ast.unparse(each.targets[0]) for each in statements if isinstance(each, ast.Assign)]
    assert names and len(names) == len(set(names))


def test_every_file_that_the_architecture_page_names_is_there():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    names = re.findall(r"`([\w/*]+\.py|[\w/]+/)`", page)
    paths = [
        path.relative_to(ROOT) for top in ROOT.glob("[a-z]*") for path in (top, *top.rglob("*"))
    ]
    assert names and [name for name in names if not any(path.match(name) for path in paths)] == []
