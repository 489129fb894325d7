"""Heights from rays cast in real engines, each set up from a table's sidecar alone."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from .tables import sidecar


def bullet_heights(path, x, y):
    pybullet, engine = pytest.importorskip("pybullet"), sidecar(path)["engine"]
    pybullet.connect(pybullet.DIRECT)
    try:
        position = engine.pop("position")
        shape = pybullet.createCollisionShape(
            pybullet.GEOM_HEIGHTFIELD, heightfieldData=np.load(path).ravel().tolist(), **engine
        )
        pybullet.createMultiBody(0, shape, basePosition=position)
        starts, ends = (np.column_stack([x, y, 0 * x + z]).tolist() for z in (30, -30))
        hits = pybullet.rayTestBatch(starts, ends)
    finally:
        pybullet.disconnect()
    return np.array([hit[3][2] if hit[0] >= 0 else np.nan for hit in hits])


def mujoco_heights(path, x, y):
    mujoco, engine = pytest.importorskip("mujoco"), sidecar(path)["engine"]
    size, pos = (" ".join(map(str, engine[name])) for name in ("size", "pos"))
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><asset><hfield name="ground" file="{path}" size="{size}"/></asset>'
        f'<worldbody><geom type="hfield" hfield="ground" pos="{pos}"/></worldbody></mujoco>'
    )
    state, down, geom = mujoco.MjData(model), np.array([0, 0, -1.0]), np.zeros(1, np.int32)
    mujoco.mj_forward(model, state)
    starts = np.column_stack([x, y, 0 * x + 30])
    return 30 - np.array([mujoco.mj_ray(model, state, s, down, None, 1, -1, geom) for s in starts])


def node_packages():
    return os.environ.get("TERRAIN_SNAP_NODE_PACKAGES") or pytest.skip(
        "set TERRAIN_SNAP_NODE_PACKAGES to where npm has installed the packages that .ci/run names"
    )


def node_heights(path, x, y):
    """In Jolt or Rapier, as the sidecar's preset says."""
    command = ["node", Path(__file__).with_name("node_rays.mjs"), node_packages(), path]
    job = json.dumps({"sky": 30, "points": np.column_stack([x, -y]).tolist()})
    said = subprocess.check_output(command, input=job, text=True, timeout=120)
    return np.array(json.loads(said), float)


def _in_godot_3s_words(scene):
    for new, old in (("3D", ""), ("format=3", "format=2"), ("PackedFloat32", "PoolReal")):
        scene = scene.replace(new, old)
    return re.sub(r'"HeightMapShape_\w+"', "1", scene)


def godot_heights(path, x, y):
    """In Godot 3, which Debian packages. It has the same shape under older names."""
    godot = shutil.which("godot3-server") or pytest.skip("install godot3-server")
    job = {"points": np.column_stack([x, -y]).tolist()}
    if path.suffix == ".tres":  # a scene needs no numbers
        job |= sidecar(path)["engine"]
    with tempfile.TemporaryDirectory() as project:
        Path(project, "project.godot").write_text("config_version=4\n")
        Path(project, f"ground{path.suffix}").write_text(_in_godot_3s_words(path.read_text()))
        Path(project, "job.json").write_text(json.dumps(job))
        shutil.copy(Path(__file__).with_name("godot_rays.gd"), project)
        said = subprocess.check_output(
            [godot, "--script", "godot_rays.gd"], cwd=project, text=True, timeout=120
        )
    return np.array([float(line[7:]) for line in said.splitlines() if line.startswith("height ")])
