"""Meshes as real levels have them: no fault of one raises, or keeps another from its seat."""

import bpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.scenes import box, box_mesh, grid_object, link
from terrain_snap import api

CUBE = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)])
CUBE_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
# Each is vertices, edges and faces.
DEGENERATE = {
    "nothing": ([], [], []),
    "a point": ([(0, 0, 0)], [], []),
    "points": (CUBE, [], []),
    "an edge and a point": ([(0, 0, 0), (1, 0, 1), (0, 0, -3)], [(0, 1)], []),
    "an upright edge": ([(0, 0, 0), (0, 0, 1)], [(0, 1)], []),
    "a face with no size": ([(0, 0, 0)] * 3, [], [(0, 1, 2)]),
    "a face in a line": ([(0, 0, 0), (1, 0, 0), (2, 0, 0)], [], [(0, 1, 2)]),
    "an upright card": ([(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)], [], [(0, 1, 2, 3)]),
    "a bow tie": ([(0, 0, 0), (1, 1, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2, 3)]),
    "doubled faces": (CUBE, [], CUBE_FACES + [face[::-1] for face in CUBE_FACES]),
    "a speck": (CUBE * 1e-20, [], CUBE_FACES),
    "a needle": (CUBE * (1e-7, 1e-7, 1e4), [], CUBE_FACES),
    "a stray vertex": ([*CUBE, (0, 0, -2)], [], CUBE_FACES),
    "a stray edge": ([*CUBE, (0, 0, -2), (1, 1, -9)], [(8, 9)], CUBE_FACES),
    "a corner that is no number": ([*CUBE[:7], (np.nan, 0, 0)], [], CUBE_FACES),
}
SCALES = [(1, 1, 1), (1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 0, 0), (-1, 1, 1)]
OPTIONS = st.fixed_dictionaries(
    {
        "contact": st.sampled_from(["rest", "sink", "origin"]),
        "align": st.sampled_from([0, 1]),
        "stack": st.booleans(),
        "grouping": st.sampled_from(["hierarchy", "islands"]),
        "max_gap": st.sampled_from([None, 0.1]),
    }
)


def made(vertices, edges, faces, location=(0, 0, 0)):
    mesh = bpy.data.meshes.new("Odd")
    mesh.from_pydata(np.reshape(vertices, (-1, 3)).tolist(), edges, faces)
    return link("Odd", mesh, location)


def flat():
    return grid_object(height=lambda x, y: 0, samples=(5, 5))


@pytest.mark.parametrize("contact", ["rest", "sink"])
@pytest.mark.parametrize("stray", [(0, 0, -0.01), (0, 0, -50), (9, 0, 0), (0, 0, np.nan)])
def test_loose_vertices_and_edges_are_no_part_of_a_shape_with_faces(contact, stray):
    with_vertex = made([*CUBE, stray], [], CUBE_FACES, (0, 0, 2))
    with_edge = made([stray, *CUBE], [(0, 1)], (np.array(CUBE_FACES) + 1).tolist(), (3, 0, 2))
    parent = link("Parent", box_mesh(), (6, 0, 2))
    made([*CUBE, stray], [], CUBE_FACES, (0, 0, 1)).parent = parent
    props, terrain = [with_vertex, with_edge, parent], flat()
    assert api.snap(props, terrain, contact=contact).ok
    assert [each.location.z for each in props] == pytest.approx([0, 0, 0], abs=1e-5)
    assert api.check(props, terrain, contact=contact).ok


@given(seed=st.integers(0, 2**32 - 1), options=OPTIONS)
def test_degenerate_props_keep_no_sound_one_from_its_seat(seed, options):
    bpy.data.batch_remove(bpy.data.objects)
    rng, terrain = np.random.default_rng(seed), flat()
    odd = [
        made(*each, (*rng.uniform(-4, 4, 2), rng.uniform(-1, 3))) for each in DEGENERATE.values()
    ]
    for each in odd:
        each.scale = SCALES[rng.integers(len(SCALES))]
    sound = box("Sound", (15, 15, 3))
    report = api.snap([*odd, sound], terrain, **options)
    api.check([*odd, sound], terrain, **options)
    assert lowest(sound) == pytest.approx(0, abs=1e-4)
    assert all(item.reason for item in report.items if item.status in ("skipped", "missed"))
    assert np.isfinite([each.matrix_world for each in odd]).all()


@given(seed=st.integers(0, 2**32 - 1), options=OPTIONS, is_named=st.booleans())
def test_degenerate_ground_keeps_no_prop_from_the_sound_ground(seed, options, is_named):
    bpy.data.batch_remove(bpy.data.objects)
    rng, tiles = np.random.default_rng(seed), [flat()]
    for name, each in DEGENERATE.items():
        if name != "a corner that is no number" and rng.random() < 0.5:
            tiles.append(made(*each, (*rng.uniform(-1, 1, 2), rng.choice([0, 0.3]))))
            tiles[-1].scale = SCALES[rng.integers(len(SCALES))]
    props = [
        box("Sound", (15, 15, 3)),
        *(box("Over", (*at, 3)) for at in rng.uniform(-1, 1, (3, 2))),
    ]
    api.snap(props, tiles if is_named else None, **options)
    api.check(props, tiles if is_named else None, **options)
    assert lowest(props[0]) == pytest.approx(0, abs=1e-4)
    assert np.isfinite([each.matrix_world for each in props]).all()


@pytest.mark.parametrize("name", DEGENERATE)
def test_a_terrain_that_is_all_degenerate_gives_a_report_or_a_sentence(name):
    terrain, crate = made(*DEGENERATE[name]), box("Crate", (0.2, 0, 3))
    try:
        (item,) = api.snap(crate, terrain, align=1).items
    except api.TerrainSnapError as error:
        assert '"Odd"' in str(error) and crate.location.z == 3
    else:
        assert (item.status == "moved") == (crate.location.z != 3)


def lowest(obj):
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return min((shown.matrix_world @ vertex.co).z for vertex in shown.data.vertices)
