"""Runs the scripts of docs/engines.md in the real engines, on `hills.*` and `props.glb`."""

import json
import re
import subprocess
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from .engines import node_packages

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "engines.md"
SKY = 30
# Lines that follow a script, and define the height that a ray from the sky finds.
_RAYS = {
    "Jolt": """
        const placed = new Jolt.TransformedShape();
        placed.mShape = level;
        placed.mShapePositionCOM = new Jolt.RVec3(...["GetX", "GetY", "GetZ"].map(
          (axis) => level.GetCenterOfMass()[axis]()));
        placed.mShapeRotation = new Jolt.Quat(0, 0, 0, 1);
        placed.SetShapeScale(new Jolt.Vec3(1, 1, 1));
        function heightAt([x, y]) {
          const ray = new Jolt.RRayCast(new Jolt.RVec3(x, SKY, -y), new Jolt.Vec3(0, -2 * SKY, 0));
          const hit = new Jolt.RayCastResult();
          placed.CastRay(ray, hit);
          return SKY - 2 * SKY * hit.mFraction;
        }""",
    "Rapier": """
        world.step();
        const down = ([x, y]) => new RAPIER.Ray({ x, y: SKY, z: -y }, { x: 0, y: -1, z: 0 });
        const heightAt = (at) => SKY - world.castRay(down(at), 2 * SKY, true).timeOfImpact;""",
}


def recipe(title):
    section = MANUAL.read_text(encoding="utf-8").split(f"\n## {title}\n")[1]
    return re.search(r"^```\w+\n(.*?)^```", section, re.DOTALL | re.MULTILINE)[1]


def heights_after_recipe(title, folder, points):
    """The top of the ground or of a prop, over each of the points (n, 2) in Blender's x and y."""
    if title in _RAYS:
        (folder / "node_modules").symlink_to(Path(node_packages(), "node_modules"))
        answer = f"console.log(JSON.stringify({points.tolist()}.map(heightAt)));"
        lines = [recipe(title), f"const SKY = {SKY};", _RAYS[title], answer]
        (folder / "game.mjs").write_text("\n".join(lines))
        return json.loads(subprocess.check_output(["node", "game.mjs"], cwd=folder, timeout=120))
    pytest.importorskip("trimesh")
    engine = pytest.importorskip({"Bullet": "pybullet", "MuJoCo": "mujoco"}[title])
    starts = np.insert(points, 2, SKY, axis=1)
    with chdir(folder):
        exec(recipe(title), names := {})
    if title == "Bullet":
        hits = engine.rayTestBatch(starts, starts * (1, 1, -1))
        engine.disconnect()
        return [hit[3][2] for hit in hits]
    model, data = names["model"], engine.MjData(names["model"])
    engine.mj_forward(model, data)
    down, geom = np.array([0, 0, -1.0]), np.zeros(1, np.int32)
    return [SKY - engine.mj_ray(model, data, start, down, None, 1, -1, geom) for start in starts]
