"""Runs the code of docs/engines.md in the real engines, on `hills.*` and `props.json`."""

import json
import re
import subprocess
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from .engines import node_packages

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "engines.md"
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
_NODE_START = """
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
const { resolve } = createRequire(pathToFileURL(`${process.argv[2]}/`));
const load = async (name) => (await import(pathToFileURL(resolve(name)))).default;
const read = (name) => new Uint8Array(readFileSync(name)).buffer;
const readJson = (name) => JSON.parse(readFileSync(name));
const places = [];
"""
# What a game has already, and how to ask the engine where its bodies are.
_AROUND_RECIPE = {
    "Jolt": (
        """const Jolt = await (await load("jolt-physics"))();
        const STATIC_LAYER = 0;
        const setup = new Jolt.JoltSettings();
        const layers = new Jolt.BroadPhaseLayerInterfaceTable(1, 1);
        layers.MapObjectToBroadPhaseLayer(0, new Jolt.BroadPhaseLayer(0));
        setup.mBroadPhaseLayerInterface = layers;
        setup.mObjectLayerPairFilter = new Jolt.ObjectLayerPairFilterTable(1);
        setup.mObjectVsBroadPhaseLayerFilter = new Jolt.ObjectVsBroadPhaseLayerFilterTable(
          layers, 1, setup.mObjectLayerPairFilter, 1);
        const system = new Jolt.JoltInterface(setup).GetPhysicsSystem();
        const bodyInterface = system.GetBodyInterface();
        const shapeOf = () => new Jolt.BoxShape(new Jolt.Vec3(1, 1, 1));""",
        """const bodies = new Jolt.BodyIDVector();
        system.GetBodies(bodies);
        for (let k = 0; k < bodies.size(); k++) {
          const place = bodyInterface.GetPosition(bodies.at(k));
          places.push([place.GetX(), place.GetY(), place.GetZ()]);
        }""",
    ),
    "Rapier": (
        """const RAPIER = await load("@dimforge/rapier3d-compat");
        await RAPIER.init();
        const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
        const verticesOf = () => new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]);""",
        "world.forEachCollider((each) => places.push(Object.values(each.translation())));",
    ),
}


def recipe(title):
    section = MANUAL.read_text(encoding="utf-8").split(f"\n## {title}\n")[1]
    return re.search(r"^```\w+\n(.*?)^```", section, re.DOTALL | re.MULTILINE)[1]


def places_after_recipe(title, folder):
    """Where the engine has its bodies (n, 3), the ground first."""
    for each in json.loads((folder / "props.json").read_text())["placements"]:
        (folder / f"{each['asset']}.obj").write_text(TETRAHEDRON)
    if title in _AROUND_RECIPE:
        before, after = _AROUND_RECIPE[title]
        lines = [_NODE_START, before, recipe(title), after, "console.log(JSON.stringify(places));"]
        (folder / "game.mjs").write_text("\n".join(lines))
        command = ["node", "game.mjs", node_packages()]
        return np.array(json.loads(subprocess.check_output(command, cwd=folder, timeout=120)))
    names = {"json": json, "numpy": np}
    with chdir(folder):
        if title == "MuJoCo":
            exec(recipe(title), names := names | {"mujoco": pytest.importorskip("mujoco")})
            return names["model"].body_pos.copy()
        pybullet = pytest.importorskip("pybullet")
        pybullet.connect(pybullet.DIRECT)
        try:
            exec(recipe(title), names | {"pybullet": pybullet})
            bodies = range(pybullet.getNumBodies())
            return np.array([pybullet.getBasePositionAndOrientation(k)[0] for k in bodies])
        finally:
            pybullet.disconnect()
