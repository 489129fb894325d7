"""Assets as the bytes of a glTF file, by Blender's own exporter. The scene is left as it was."""

import io
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Collection, Mesh
from mathutils import Matrix

from ...core import TerrainSnapError
from ...core.numeric.arrays import Floats
from ...core.tables.engines.gltf import PackedAssets
from ..read.props.asset_meshes import Asset

_NAME = "Terrain Snap Assets"
_IN_PLACE = 1e-6  # how far a piece's matrix may be from the identity, and its mesh be shared


def require_exporter() -> None:
    if "gltf" not in dir(bpy.ops.export_scene):
        raise TerrainSnapError(
            'A .glb needs the add-on "glTF 2.0 format"; enable it in Preferences > Add-ons.'
        )


def pack_assets(assets: Mapping[str, Asset]) -> PackedAssets:
    """By their names."""
    made: list[bpy.types.ID] = []
    stage = bpy.data.collections.new(_NAME)
    node_names: dict[Mesh, str] = {}

    def node_of(mesh: Mesh, matrix: Floats) -> str:
        if abs(matrix - np.eye(4)).max() > _IN_PLACE:
            made.append(mesh := _moved_copy(mesh, matrix))
        if mesh not in node_names:
            made.append(obj := bpy.data.objects.new(f"{_NAME} {len(made)}", mesh))
            stage.objects.link(obj)
            node_names[mesh] = obj.name
        return node_names[mesh]

    try:
        pieces = {name: list(map(node_of, *asset)) for name, asset in assets.items()}
        bpy.context.scene.collection.children.link(stage)
        return PackedAssets(_exported(stage), pieces)
    finally:
        bpy.data.batch_remove([*made, stage])


def _moved_copy(mesh: Mesh, matrix: Floats) -> Mesh:
    copy = mesh.copy()
    copy.transform(Matrix(matrix.tolist()))
    if np.linalg.det(matrix) < 0:
        copy.flip_normals()
    return copy


def _exported(stage: Collection) -> bytes:
    """With the full hierarchy, exporters after 4.2 walk through no other object of the scene."""
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    with ExitStack() as undo:
        path = Path(undo.enter_context(tempfile.TemporaryDirectory()), "assets.glb")
        # The exporter shows the context's scene in the window, and leaves the active object's mode.
        if window.scene != bpy.context.scene:
            undo.callback(setattr, window, "scene", window.scene)
        undo.enter_context(bpy.context.temp_override(window=window, active_object=None))
        undo.enter_context(redirect_stdout(io.StringIO()))
        try:
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                export_format="GLB",
                collection=stage.name,
                export_hierarchy_full_collections=True,
                export_current_frame=True,
                export_animations=False,
                export_skins=False,
                export_morph=False,
            )
        except RuntimeError as error:
            cause = next(line for line in reversed(str(error).splitlines()) if "Error" in line)
            raise TerrainSnapError(
                f"Blender's glTF exporter failed on the props ({cause.strip()}); "
                "try File > Export > glTF on them, or write placements as .json."
            ) from None
        return path.read_bytes()
