"""The manual's examples run as they are written."""

import os
import re
import shlex
import shutil
import sys

import pytest

from support.command import COMMAND, build_level, crate_height, level, run
from support.installing import ROOT, install_extension

needs_a_shell = pytest.mark.skipif(sys.platform == "win32", reason="the examples are for sh")


def examples(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_in_shell(marker, folder, environment=os.environ, **programs):
    """Runs the scripting page's example that holds `marker`, beside its Python files."""
    for code in examples("docs/command-line.md", "python"):
        (folder / code.split()[1]).write_text(code)
    (folder / "bin").mkdir(exist_ok=True)
    for name, command in ({"terrain-snap": COMMAND, "python": [sys.executable]} | programs).items():
        (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (folder / "bin" / name).chmod(0o755)
    (script,) = [each for each in examples("docs/command-line.md", "sh") if marker in each]
    environment = environment | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    return run(script, command=["sh", "-ec"], cwd=folder, env=environment).returncode


@needs_a_shell
def test_the_commands_and_the_test_of_a_level(tmp_path):
    for name in ("level", "seated", "levels/a", "levels/deep/b"):
        level(tmp_path / f"{name}.blend")
    assert run_in_shell("pytest", tmp_path) == 1
    assert run_in_shell("terrain-snap check", tmp_path) == 0
    assert run_in_shell("pytest", tmp_path) == 0
    assert (tmp_path / "ground.r16").stat().st_size == 33 * 33 * 2


@pytest.mark.skipif(not shutil.which("parallel"), reason="install GNU parallel")
def test_the_recipe_for_a_farm(tmp_path):
    names = ("levels/north wood", "levels/deep/b")
    for name in names:
        level(tmp_path / f"{name}.blend")
    assert run_in_shell("parallel", tmp_path) == 0
    assert [crate_height(tmp_path / "seated" / f"{name}.blend") for name in names] == [2, 2]
    assert all((tmp_path / "reports" / f"{name}.json").exists() for name in names)


@needs_a_shell
def test_the_script_for_the_extension(tmp_path, blender):
    inside = {"environment": install_extension(blender, tmp_path), "blender": [str(blender)]}
    path = level(tmp_path / "seated.blend")
    assert run_in_shell("check_level.py", tmp_path, **inside) == 1
    run("snap", path, "--terrain", "Ground", "--objects", "Props", "--in-place")
    assert run_in_shell("check_level.py", tmp_path, **inside) == 0


@pytest.mark.parametrize("code", examples("docs/python.md", "python"), ids=lambda code: "example")
def test_the_python_examples(code):
    build_level()
    assert "assert" in code
    exec(code, {})


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        text = page.read_text(encoding="utf-8")
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, anchor)
