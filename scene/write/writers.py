"""Putting rows back into the scene: each kind of source has its own way."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from bpy.types import Object

from ...core.numeric.arrays import Flags, Floats, Ints
from ...core.numeric.matrices import apply, inverses
from ...core.numeric.rows import joined_rows, rows_of
from ...core.seating.props import Props
from ..read.meshes import ObjectFields
from ..read.props.prop_set import PropSet
from ..read.props.rows import InstanceRows, ObjectRows, PartRows, Rows, parent_frames
from .modifier.nodes import SURFACE
from .modifier.stack import ModifierEdits, helper_of, why_no_modifier
from .transforms import Mover

_PARTICLES = "it is a particle, and Blender lets nothing move those; scatter with Geometry Nodes"
_DRAPED = "it is draped; restore it first, or leave its grouping at hierarchy"


class Moves(NamedTuple):
    rows: Ints
    shifts: Floats  # (n, 3), in the world
    turns: Floats  # (n, 3, 3), in each row's frame
    turning: Flags  # whether the turn is to be written


class _Writer(Protocol):
    """Rows count within one source, and moves start where the rows were when it was made."""

    def obstacles(self, moves: Moves) -> dict[int, str]:
        """Why each of the rows that cannot make its move cannot."""

    def write(self, moves: Moves) -> None: ...

    def take_back(self) -> None:
        """Exactly."""


class PropWriter:
    """For all the rows of a `PropSet`, which are now at `props`."""

    def __init__(
        self, found: PropSet, props: Props, edits: ModifierEdits, shift_keyframes: bool
    ) -> None:
        self._first_rows = found.first_rows
        self._writers: list[_Writer] = [ObjectWriter(found.objects, props, shift_keyframes)]
        self._writers += [_InnerWriter(source, edits) for source in found.sources[1:]]

    def _shares(self, moves: Moves) -> Iterator[tuple[_Writer, int, Moves]]:
        for writer, first, end in zip(
            self._writers, self._first_rows, self._first_rows[1:], strict=False
        ):
            own = rows_of(moves, (moves.rows >= first) & (moves.rows < end))
            if len(own.rows):
                yield writer, first, own._replace(rows=own.rows - first)

    def obstacles(self, moves: Moves) -> dict[int, str]:
        return {
            first + row: reason
            for writer, first, own in self._shares(moves)
            for row, reason in writer.obstacles(own).items()
        }

    def write(self, moves: Moves) -> None:
        for writer, _, own in self._shares(moves):
            writer.write(own)

    def take_back(self) -> None:
        for writer in self._writers:
            writer.take_back()


class ObjectWriter:
    """Moves objects by their own channels. Companions go through the motion of their leader."""

    def __init__(self, source: ObjectRows, props: Props, shift_keyframes: bool) -> None:
        self._count = len(source.owners)
        self._leaders = rows_of(props, slice(self._count))
        self._companions = [obj for others in source.companions.values() for obj in others]
        self._leader_of = np.array(
            [row for row, others in source.companions.items() for _ in others], np.intp
        )
        self._places = ObjectFields(self._companions).world_matrices()[:, :3, 3]
        self._frames = parent_frames(self._companions)
        frames = np.concatenate([self._leaders.frame, self._frames])
        self._mover = Mover(source.owners + self._companions, frames, shift_keyframes)

    def _with_companions(self, moves: Moves) -> Moves:
        """Their rows come after all the leaders'."""
        own = np.flatnonzero(np.isin(self._leader_of, moves.rows))
        if not len(own):
            return moves
        led = rows_of(moves, np.searchsorted(moves.rows, self._leader_of[own]))
        leaders = rows_of(self._leaders, led.rows)
        in_world = leaders.frame @ led.turns @ inverses(leaders.frame)
        in_world[~led.turning] = np.eye(3)
        lever = self._places[own] - leaders.origin
        shifts = led.shifts + apply(in_world, lever) - lever
        turns = inverses(self._frames[own]) @ in_world @ self._frames[own]
        return joined_rows(moves, Moves(self._count + own, shifts, turns, led.turning))

    def obstacles(self, moves: Moves) -> dict[int, str]:
        found = {}
        for row, reason in self._mover.obstacles(*self._with_companions(moves)).items():
            if row < self._count:
                found[row] = reason
            else:
                name = self._companions[row - self._count].name
                leader = int(self._leader_of[row - self._count])
                found.setdefault(leader, f'"{name}" in its group cannot move, as {reason}')
        return found

    def write(self, moves: Moves) -> None:
        self._mover.move(*self._with_companions(moves))

    def take_back(self, rows: Ints | None = None) -> None:
        if rows is not None:
            rows = np.append(rows, self._count + np.flatnonzero(np.isin(self._leader_of, rows)))
        self._mover.restore(rows)


class _InnerWriter:
    """Moves the instances or the loose parts of one object, through the add-on's modifier."""

    def __init__(self, source: Rows, edits: ModifierEdits) -> None:
        self._source = source
        self._edits = edits
        self._owner: Object = source.owners[0]

    def obstacles(self, moves: Moves) -> dict[int, str]:
        reason = why_no_modifier(self._owner)
        if not isinstance(self._source, InstanceRows | PartRows):
            reason = _PARTICLES
        elif isinstance(self._source, PartRows) and helper_of(self._owner, SURFACE):
            reason = _DRAPED
        elif not np.linalg.det(np.array(self._owner.matrix_world)):
            reason = "its object has a scale of zero; give that a size"
        return dict.fromkeys(moves.rows.tolist(), reason) if reason else {}

    def write(self, moves: Moves) -> None:
        source = self._source
        world = np.array(self._owner.matrix_world, float)
        to_own = np.linalg.inv(world[:3, :3])
        before = rows_of(source.props, moves.rows)
        turns = np.where(moves.turning[:, None, None], moves.turns, np.eye(3))
        linear = to_own @ turns @ before.linear
        origin = (before.origin + moves.shifts - world[:3, 3]) @ to_own.T
        if isinstance(source, InstanceRows):
            after = source.shown.copy()
            after[moves.rows[moves.turning], :3, :3] = linear[moves.turning]
            after[moves.rows, :3, 3] = origin
            self._edits.move_instances(self._owner, source.incoming, after)
        elif isinstance(source, PartRows):
            vertices = np.flatnonzero(np.isin(source.part_of_vertex, moves.rows))
            part = source.part_of_vertex[vertices]
            move = np.searchsorted(moves.rows, part)
            # A part's shape is in the world's axes, about its pivot.
            in_shape = (source.incoming[vertices] - source.pivots[part]) @ world[:3, :3].T
            after = source.shown.astype(float)
            after[vertices] = apply(linear[move], in_shape) + origin[move]
            self._edits.move_points(self._owner, source.incoming, after - source.incoming)

    def take_back(self) -> None:
        self._edits.take_back([self._owner])
