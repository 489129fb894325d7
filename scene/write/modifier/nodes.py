"""The node tree of the add-on's modifier. It is plain Geometry Nodes, so it needs no add-on.

Its data lies in helper objects that are in no scene. Each also holds what the geometry was when
the data was worked out, and the tree passes on untouched whatever has changed since.
"""

from collections.abc import Container, Mapping
from typing import Any

import bpy

FORMAT_VERSION = 2  # 1 had neither CLEARED nor GRADED, and is replaced at its next write
VERSION_KEY = "terrain_snap_version"
NAME = "Terrain Snap"

# The tree's inputs. All but CORNERS are helper objects.
POINTS = "Points"  # a vertex for each of the mesh's, where it was, with OFFSET and maybe GRADED
INSTANCES = "Instances"  # a vertex for each instance, with BEFORE and AFTER
SURFACE = "Surface"  # what takes the place of the mesh, with SOURCE_FACE; or of a bare curve
CORNERS = "Corners"  # how many face corners the replaced mesh had
CLEARED = "Cleared"  # faces with UP; no instance stays over or under them
HELPERS = (POINTS, INSTANCES, SURFACE, CLEARED)

GRADED = "graded"
UP = "up"
OFFSET = "offset"
BEFORE = "before"
AFTER = "after"
SOURCE_FACE = "terrain_snap_face"
RADIUS = "terrain_snap_radius"
TILT = "terrain_snap_tilt"
_CURVE_FIELDS = {RADIUS: "GeometryNodeInputRadius", TILT: "GeometryNodeInputCurveTilt"}

# Another processor or release rounds a modifier's result a little differently.
SAME_PLACE = 1e-4
SAME_PLACE_PER_UNIT = 1e-6
_NODES_IN_A_COLUMN = 6
_ENDLESS = 1e30
_RISE = "terrain_snap_rise"

Socket = bpy.types.NodeSocket
Outputs = dict[str | int, Socket]


class Graph:
    """Builds a tree that takes a geometry and gives one."""

    def __init__(self, name: str, inputs: dict[str, str] | None = None) -> None:
        # The stubs know neither the subclasses of trees nor those of nodes.
        trees: Any = bpy.data.node_groups
        self.tree = trees.new(name, "GeometryNodeTree")
        self.tree.is_modifier = True
        interface = self.tree.interface
        interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
        for label, kind in ({"Geometry": "NodeSocketGeometry"} | (inputs or {})).items():
            interface.new_socket(label, in_out="INPUT", socket_type=kind).hide_in_modifier = True
        self.inputs = self.node("NodeGroupInput")

    def node(
        self, kind: str, inputs: Mapping[Any, object] | None = None, **settings: object
    ) -> Outputs:
        """A new node's outputs, by name and by position. An input is a socket or a value."""
        node = self.tree.nodes.new(kind)
        for name, setting in settings.items():
            setattr(node, name, setting)
        for key, given in (inputs or {}).items():
            # Of the links into one socket, the last comes first.
            for value in reversed(given) if isinstance(given, list) else [given]:
                if isinstance(value, Socket):
                    self.tree.links.new(value, node.inputs[key])
                else:
                    node.inputs[key].default_value = value
        return dict(enumerate(node.outputs)) | {each.name: each for each in node.outputs}

    def finish(self, geometry: Socket) -> bpy.types.NodeTree:
        self.node("NodeGroupOutput", {0: geometry})
        # In one call, since every edit of a tree goes over all of it.
        places = (divmod(number, _NODES_IN_A_COLUMN) for number in range(len(self.tree.nodes)))
        spread = [value for column, row in places for value in (220 * column, -260 * row)]
        self.tree.nodes.foreach_set("location", spread)
        return self.tree

    def math(self, operation: str, *values: object) -> Socket:
        return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]

    def measure(self, operation: str, *vectors: object) -> Socket:
        inputs = dict(enumerate(vectors))
        return self.node("ShaderNodeVectorMath", inputs, operation=operation)["Value"]

    def logic(self, operation: str, *values: object) -> Socket:
        return self.node("FunctionNodeBooleanMath", dict(enumerate(values)), operation=operation)[0]

    def choose(self, condition: Socket, if_true: Socket, if_false: Socket) -> Socket:
        inputs = {"Switch": condition, "True": if_true, "False": if_false}
        return self.node("GeometryNodeSwitch", inputs, input_type="GEOMETRY")[0]

    def join(self, *geometries: Socket) -> Socket:
        return self.node("GeometryNodeJoinGeometry", {0: list(geometries)})[0]

    def index(self) -> Socket:
        return self.node("GeometryNodeInputIndex")[0]

    def sizes(self, mesh: Socket) -> Outputs:
        return self.node("GeometryNodeAttributeDomainSize", {0: mesh}, component="MESH")

    def attribute(self, name: str, kind: str) -> Socket:
        return self.node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)[0]

    def store(self, geometry: Socket, name: str, value: Socket, kind: str, domain: str) -> Socket:
        inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self.node("GeometryNodeStoreNamedAttribute", inputs, data_type=kind, domain=domain)[
            0
        ]

    def by_index(self, mesh: Socket, field: Socket, kind: str) -> Socket:
        """The field's value on the vertex of `mesh` that has each element's own index."""
        inputs = {"Geometry": mesh, "Value": field, "Index": self.index()}
        return self.node("GeometryNodeSampleIndex", inputs, data_type=kind, domain="POINT")[0]

    def first(self, mesh: Socket, field: Socket, kind: str) -> Socket:
        """The field's value on the first vertex of `mesh`."""
        inputs = {"Geometry": mesh, "Value": field}
        return self.node("GeometryNodeSampleIndex", inputs, data_type=kind)[0]

    def has(self, mesh: Socket, name: str) -> Socket:
        """Whether the mesh has an attribute."""
        exists = self.node("GeometryNodeInputNamedAttribute", {"Name": name})["Exists"]
        return self.first(mesh, exists, "BOOLEAN")

    def geometry_of(self, obj: Socket | bpy.types.Object) -> Socket:
        return self.node("GeometryNodeObjectInfo", {"Object": obj})["Geometry"]

    def apart(self, first: Socket, second: Socket) -> Socket:
        """Whether two places differ by more than rounding."""
        size = self.measure("LENGTH", first)
        allowed = self.math("MULTIPLY_ADD", size, SAME_PLACE_PER_UNIT, SAME_PLACE)
        return self.math("GREATER_THAN", self.measure("DISTANCE", first, second), allowed)

    def wire(self, curves: Socket) -> Socket:
        """Curves as edges, with their radius and tilt under names that a mesh keeps."""
        for name, kind in _CURVE_FIELDS.items():
            curves = self.store(curves, name, self.node(kind)[0], "FLOAT", "POINT")
        return self.node("GeometryNodeCurveToMesh", {"Curve": curves})[0]


def version_of(tree: bpy.types.NodeTree | None) -> int | None:
    """None for a tree that is not the add-on's."""
    return tree.get(VERSION_KEY) if tree else None


def inputs_of(modifier: bpy.types.NodesModifier, names: Container[str]) -> dict[str, Any]:
    """Those of the named inputs that its tree has."""
    keys = _identifiers(modifier, names)
    if hasattr(modifier, "properties"):  # where newer releases of Blender keep them
        return {name: getattr(modifier.properties.inputs, key).value for name, key in keys.items()}
    return {name: modifier.get(key) for name, key in keys.items()}


def set_inputs(modifier: bpy.types.NodesModifier, values: Mapping[str, Any]) -> None:
    for name, key in _identifiers(modifier, values).items():
        if hasattr(modifier, "properties"):
            getattr(modifier.properties.inputs, key).value = values[name]
        else:
            modifier[key] = values[name]
    # Blender does not notice new inputs, until it is made to look at the relations again.
    modifier.node_group = modifier.node_group


def _identifiers(modifier: bpy.types.NodesModifier, names: Container[str]) -> dict[str, str]:
    sockets = modifier.node_group.interface.items_tree
    return {socket.name: socket.identifier for socket in sockets if socket.name in names}


def shared_tree() -> bpy.types.NodeTree:
    """The file's one tree, made on first use."""
    for tree in bpy.data.node_groups:
        if version_of(tree) == FORMAT_VERSION and not tree.library:
            return tree
    tree = _build()
    tree[VERSION_KEY] = FORMAT_VERSION
    return tree


def _build() -> bpy.types.NodeTree:
    helpers = dict.fromkeys((POINTS, INSTANCES, SURFACE), "NodeSocketObject")
    graph = Graph(f".{NAME}", helpers | {CORNERS: "NodeSocketInt", CLEARED: "NodeSocketObject"})
    parts = graph.node("GeometryNodeSeparateComponents", {0: graph.inputs["Geometry"]})
    points = graph.geometry_of(graph.inputs[POINTS])
    offset = graph.by_index(points, graph.attribute(OFFSET, "FLOAT_VECTOR"), "FLOAT_VECTOR")
    # Only the vertices that are moved need be as they were, so a terrain can be sculpted elsewhere.
    is_moved = graph.math("GREATER_THAN", graph.measure("LENGTH", offset), 0)
    fits = _is_unchanged(graph, parts["Mesh"], points, is_moved)
    moved = graph.choose(fits, _moved_points(graph, parts["Mesh"], points, offset), parts["Mesh"])
    mesh, curves = _reshaped(graph, parts["Mesh"], parts["Curve"], points, moved)
    cleared = _cleared(graph, parts["Instances"], parts["Mesh"], offset, fits)
    instances = _moved_instances(graph, cleared)
    others = [parts[name] for name in ("Grease Pencil", "Point Cloud", "Volume")]
    rest = [socket for socket in others if socket.enabled]
    return graph.finish(graph.join(mesh, curves, instances, *rest))


def _moved_points(graph: Graph, mesh: Socket, points: Socket, offset: Socket) -> Socket:
    """They also get GRADED, unless the user has an attribute of that name."""
    shifted = graph.node("GeometryNodeSetPosition", {"Geometry": mesh, "Offset": offset})[0]
    share = graph.by_index(points, graph.attribute(GRADED, "FLOAT"), "FLOAT")
    is_wanted = graph.logic("NIMPLY", graph.has(points, GRADED), graph.has(mesh, GRADED))
    return graph.choose(is_wanted, graph.store(shifted, GRADED, share, "FLOAT", "POINT"), shifted)


def _reshaped(
    graph: Graph, mesh: Socket, curves: Socket, points: Socket, moved: Socket
) -> tuple[Socket, Socket]:
    """The mesh and the curves: the `moved` mesh, or the surface in the place of either."""
    surface = graph.geometry_of(graph.inputs[SURFACE])
    has_mesh = graph.sizes(mesh)["Point Count"]
    has_surface = graph.sizes(surface)["Point Count"]
    source = graph.choose(has_mesh, mesh, graph.wire(curves))
    corners = graph.sizes(source)["Face Corner Count"]
    same_faces = graph.math("COMPARE", corners, graph.inputs[CORNERS], 0.5)
    fits = graph.logic("AND", same_faces, _is_unchanged(graph, source, points, True))
    new_mesh = graph.choose(fits, _with_materials_of(graph, mesh, surface), mesh)
    new_curves = graph.choose(fits, _as_curves(graph, surface), curves)
    return (
        graph.choose(has_mesh, graph.choose(has_surface, new_mesh, moved), mesh),
        graph.choose(has_surface, graph.choose(has_mesh, curves, new_curves), curves),
    )


def _is_unchanged(graph: Graph, mesh: Socket, points: Socket, watched: Socket | bool) -> Socket:
    position = graph.node("GeometryNodeInputPosition")[0]
    has_strayed = graph.apart(position, graph.by_index(points, position, "FLOAT_VECTOR"))
    selection = graph.logic("AND", watched, has_strayed)
    inputs = {"Geometry": mesh, "Selection": selection, "Attribute": has_strayed}
    strays = graph.node("GeometryNodeAttributeStatistic", inputs)["Sum"]
    counts = [graph.sizes(each)["Point Count"] for each in (mesh, points)]
    return graph.logic("NIMPLY", graph.math("COMPARE", *counts, 0.5), strays)


def _with_materials_of(graph: Graph, mesh: Socket, surface: Socket) -> Socket:
    """A join hands on the mesh's material slots and vertex groups, so they stay the user's.

    It also shuffles UV maps, which engines know by their order. So a surface that has several comes
    without SOURCE_FACE, and is taken as it is.
    """
    both = graph.join(mesh, surface)
    own_slot = graph.node("GeometryNodeInputMaterialIndex")[0]
    lookup = {"Index": graph.attribute(SOURCE_FACE, "INT"), "Value": own_slot}
    slot = graph.node("GeometryNodeFieldAtIndex", lookup, data_type="INT", domain="FACE")[0]
    both = graph.node("GeometryNodeSetMaterialIndex", {0: both, "Material Index": slot})[0]
    is_old = graph.math("LESS_THAN", graph.index(), graph.sizes(mesh)["Point Count"])
    new = graph.node("GeometryNodeDeleteGeometry", {0: both, "Selection": is_old})[0]
    new = graph.node("GeometryNodeRemoveAttribute", {0: new, "Name": SOURCE_FACE})[0]
    return graph.choose(graph.has(surface, SOURCE_FACE), new, surface)


def _as_curves(graph: Graph, wire: Socket) -> Socket:
    curves = graph.node("GeometryNodeMeshToCurve", {"Mesh": wire})[0]
    radius = graph.attribute(RADIUS, "FLOAT")
    curves = graph.node("GeometryNodeSetCurveRadius", {0: curves, "Radius": radius})[0]
    tilt = graph.attribute(TILT, "FLOAT")
    curves = graph.node("GeometryNodeSetCurveTilt", {0: curves, "Tilt": tilt})[0]
    for name in _CURVE_FIELDS:
        curves = graph.node("GeometryNodeRemoveAttribute", {0: curves, "Name": name})[0]
    return curves


def _cleared(graph: Graph, instances: Socket, mesh: Socket, offset: Socket, fits: Socket) -> Socket:
    """Without the instances on the beds. The others rise and fall with the mesh under them."""
    beds = graph.geometry_of(graph.inputs[CLEARED])
    up = graph.first(beds, graph.attribute(UP, "FLOAT_VECTOR"), "FLOAT_VECTOR")
    down = graph.node("ShaderNodeVectorMath", {0: (0, 0, 0), 1: up}, operation="SUBTRACT")[0]
    ray = {"Target Geometry": beds, "Ray Length": _ENDLESS}
    hits = [
        graph.node("GeometryNodeRaycast", ray | {"Ray Direction": way})[0] for way in (up, down)
    ]
    removal = {0: instances, "Selection": graph.logic("OR", *hits)}
    kept = graph.node("GeometryNodeDeleteGeometry", removal, domain="INSTANCE")[0]

    # The faces that move have a rim that stays, and that is nearest to all the rest.
    rise = graph.attribute(_RISE, "FLOAT_VECTOR")
    marked = graph.store(mesh, _RISE, offset, "FLOAT_VECTOR", "POINT")
    moving = {0: marked, "Selection": graph.math("GREATER_THAN", graph.measure("LENGTH", rise), 0)}
    banks = graph.node("GeometryNodeSeparateGeometry", moving, domain="FACE")[0]
    nearest = {"Mesh": banks, "Value": rise}
    shift = graph.node("GeometryNodeSampleNearestSurface", nearest, data_type="FLOAT_VECTOR")[0]
    shifted = graph.node("GeometryNodeSetPosition", {0: kept, "Offset": shift})[0]

    sizes = graph.node("GeometryNodeAttributeDomainSize", {0: instances}, component="INSTANCES")
    is_wanted = graph.logic("AND", graph.sizes(beds)["Point Count"], sizes["Instance Count"])
    return graph.choose(is_wanted, graph.choose(fits, shifted, kept), instances)


def _moved_instances(graph: Graph, instances: Socket) -> Socket:
    """Each instance that is still as it was gets its new transform."""
    helper = graph.geometry_of(graph.inputs[INSTANCES])
    count = graph.sizes(helper)["Point Count"]
    before = graph.by_index(helper, graph.attribute(BEFORE, "FLOAT4X4"), "FLOAT4X4")
    after = graph.by_index(helper, graph.attribute(AFTER, "FLOAT4X4"), "FLOAT4X4")
    now = graph.node("GeometryNodeInstanceTransform")[0]
    is_same = graph.math("LESS_THAN", graph.index(), count)
    # Two matrices that agree on three points in general position are the same.
    for probe in ((0, 0, 0), (1, 0.5, 0.25), (-0.25, 0.5, 1)):
        places = [
            graph.node("FunctionNodeTransformPoint", {"Vector": probe, "Transform": matrix})[0]
            for matrix in (now, before)
        ]
        is_same = graph.logic("NIMPLY", is_same, graph.apart(*places))
    inputs = {"Instances": instances, "Selection": is_same, "Transform": after}
    moved = graph.node("GeometryNodeSetInstanceTransform", inputs)[0]
    return graph.choose(count, moved, instances)
