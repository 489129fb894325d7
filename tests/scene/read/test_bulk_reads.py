"""Many objects are read by short cuts, which must miss nothing that sets one of them apart."""

from pytest import approx

from support.scenes import box_mesh, grid_object, link
from terrain_snap import api


def test_one_among_many_copies_may_be_locked_hidden_or_deformed():
    mesh, keyed = box_mesh(), box_mesh()
    props = [link("Crate", mesh, (k % 17 - 8, k // 17 - 8, 5)) for k in range(250)]
    locked, stiff, hidden, thick, basis, lowered = props[100:106]
    locked.lock_location[2] = True
    stiff.lock_rotation[0] = True
    stiff.rotation_euler.x = 0.1
    hidden.hide_viewport = True
    for obj in (hidden, thick):
        shell = obj.modifiers.new("Shell", "SOLIDIFY")
        shell.thickness, shell.offset, shell.use_even_offset = 0.2, 1, True
    basis.data = lowered.data = keyed
    basis.shape_key_add()
    key = basis.shape_key_add()
    key.value = 0
    for point in key.data:
        point.co.z -= 0.5
    lowered.show_only_shape_key, lowered.active_shape_key_index = True, 1

    report = api.snap(props, grid_object(height=lambda x, y: 0), align=1)
    assert report.counts == {"moved": 248, "skipped": 2}
    assert [obj.location.z for obj in props[99:107]] == approx(
        [0, 5, 5, 0.2, 0.2, 0, 0.5, 0], abs=1e-4
    )
