import ast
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
    "operators": {"core", "scene", "api"},
    "ui": {"core", "scene", "api", "operators"},
}


def layers_imported_by(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level > len(package):
            yield from [node.module.split(".")[0]] if node.module else [n.name for n in node.names]
        elif isinstance(node, ast.Import | ast.ImportFrom) and "terrain_snap" in ast.unparse(node):
            yield "an absolute import, which fails in the extension"


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_go_one_way(layer):
    files = [*(ROOT / layer).rglob("*.py"), *ROOT.glob(f"{layer}.py")]
    imported = {name for path in files for name in layers_imported_by(path)}
    assert files
    assert imported <= MAY_IMPORT[layer]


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
