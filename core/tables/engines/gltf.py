"""Placements as one binary glTF: the assets that Blender's exporter wrote, under nodes of ours.

A glTF node has one parent, so only a mesh can be shared. The pieces of an asset therefore become
the primitives of one mesh. Buffers, materials and images stay as they were written.
"""

import json
import struct
from collections.abc import Iterable, Mapping
from typing import BinaryIO, NamedTuple

from ...errors import TerrainSnapError
from ...options import Value
from ...steps import Steps

# The fraction done, then some names, their assets, and their ten columns of numbers.
Batch = tuple[float, list[str], list[str], list[list[float]]]

_HEAD = struct.Struct(
    "<4sIII4s"
)  # magic, version and length, then the first chunk's length and type
_MOST_BYTES = 2**32 - 1
_NODE = '{"name":%s,%s"translation":[%r,%r,%r],"rotation":[%r,%r,%r,%r],"scale":[%r,%r,%r]}'


class PackedAssets(NamedTuple):
    glb: bytes  # with a node at the identity for each piece
    pieces: Mapping[str, list[str]]  # the names of each asset's nodes in it


def write_glb(
    file: BinaryIO, name: str, packed: PackedAssets, batches: Iterable[Batch]
) -> Steps[None]:
    *_, json_length, _ = _HEAD.unpack_from(packed.glb)
    json_end = _HEAD.size + json_length
    document = json.loads(packed.glb[_HEAD.size : json_end])
    binary_chunk = memoryview(packed.glb)[json_end:]
    meshes = _joined_meshes(document, packed.pieces)
    mesh_fields = {mesh["name"]: f'"mesh":{number},' for number, mesh in enumerate(meshes)}

    nodes: list[str] = []
    for done, names, assets, numbers in batches:
        yield done
        fields = (mesh_fields.get(asset, "") for asset in assets)  # an empty shows nothing
        nodes += map(_NODE.__mod__, zip(map(json.dumps, names), fields, *numbers, strict=True))

    # The format allows no empty list.
    scene: dict[str, Value] = {"name": name} | ({"nodes": list(range(len(nodes)))} if nodes else {})
    document |= {"scene": 0, "scenes": [scene], "meshes": meshes, "nodes": []}
    text = json.dumps(
        {key: part for key, part in document.items() if part != []}, separators=(",", ":")
    )
    if nodes:
        text = f'{text[:-1]},"nodes":[{",".join(nodes)}]}}'
    content = (text + " " * (-len(text) % 4)).encode("ascii")
    length = _HEAD.size + len(content) + len(binary_chunk)
    if length > _MOST_BYTES:
        raise TerrainSnapError("A .glb holds up to 4 GB; export fewer props at a time.")
    file.writelines([_HEAD.pack(b"glTF", 2, length, len(content), b"JSON"), content, binary_chunk])


def _joined_meshes(
    document: dict[str, Value], pieces: Mapping[str, list[str]]
) -> list[dict[str, Value]]:
    primitives = {
        node["name"]: document["meshes"][node["mesh"]]["primitives"]
        for node in document.get("nodes", ())
        if "mesh" in node
    }
    meshes = (
        {"name": asset, "primitives": [each for node in own for each in primitives.get(node, ())]}
        for asset, own in pieces.items()
    )
    return [mesh for mesh in meshes if mesh["primitives"]]
