"""One file, opened. Hints win over what it says, and that over the files beside it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...numeric.arrays import Floats
from ...options import Value
from ..engines.presets import PRESETS
from ..export.request import preset_layout
from ..formats import READERS, reader_of
from ..formats.base import BadFileError, Facts, Values, blaming, check_sides, reorient
from ..geo.coordinates import CoordinateSystem
from ..geo.epsg import unit_named
from ..geo.georeference import read_neighbours
from ..geo.map_frame import MapFrame
from ..sidecar import holes_from_edges, read_sidecar, sidecar_path
from .hints import checked_facts
from .naming import called


class Source:
    """Most formats read no sample until `samples` is called, and then only those asked for."""

    def __init__(self, path: Path, given: Facts) -> None:
        with blaming(path):
            self.path = _table_itself(path)
            reader = reader_of(self.path)
            if self.path.stat().st_size == 0:
                raise BadFileError("it is empty; export it again")
        beside = _sidecar_facts(self.path, given)
        preset = PRESETS.get(given.get("preset", reader.preset or ""))
        usual = preset_layout(preset, self.path.suffix.lower()) if preset else {}
        with blaming(self.path):
            self._stored = reader.read(self.path, {**usual, **beside, **given})
            if beside.get("transposed") or usual.get("transposed"):
                self._stored.transpose()
            shape = self._stored.values.shape
            check_sides(shape[1], shape[0])
            _check_promised_size((shape[1], shape[0]), given, beside)
            # Beside a picture that we exported, a .prj is left from the map that it was made of.
            heeded = reader.on_map or not beside
            neighbours = checked_facts(read_neighbours(self.path, shape, given)) if heeded else {}
            self._own = {**usual, **neighbours, **beside, **checked_facts(self._stored.facts)}
        self._adopt_band_unit()
        self._shift = (0.0, 0.0)
        self.known: Facts = {**self._own, **given}
        self.notes = self._stored.notes
        self.is_our_export = bool(beside)
        self.has_place = bool(self._stored.axes) or "spacing" in self._own
        self._first_sample = self.known.get("first_sample", reader.first_sample)
        if "first_sample" not in self.known:
            side = "north" if self._first_sample[0] == "n" else "south"
            self.notes.append(
                f"Its first row is taken as the {side}; "
                f"give {called('first_sample')} or {called('preset')} if not."
            )

    def _adopt_band_unit(self) -> None:
        """It becomes part of the system, and so is remembered with it."""
        frame = self._own.get("frame") or MapFrame()
        system = frame.system or CoordinateSystem()
        unit = unit_named(self._own["band_unit"]) if "band_unit" in self._own else None
        if unit and unit != system.height_unit:
            self._own["frame"] = replace(frame, system=replace(system, band_unit=unit.name))

    @property
    def system(self) -> CoordinateSystem | None:
        frame = self.known.get("frame")
        return frame.system if frame else None

    def move_east(self, distance: float) -> None:
        self._shift = (distance, 0.0)

    def lines(self, axis: int) -> Floats:
        """The rising x of each column (axis 0) or y of each row, where the file puts them."""
        if self._stored.axes:
            return self._stored.axes[axis] + self._shift[axis]
        count = self._stored.values.shape[1 - axis]
        start = self._own.get("origin", (0, 0))[axis] + self._shift[axis]
        return start + np.arange(count) * self.spacing(axis)

    def spacing(self, axis: int) -> float:
        """The mean, if the lines are uneven."""
        if self._stored.axes:
            lines = self._stored.axes[axis]
            return float(lines[-1] - lines[0]) / (len(lines) - 1)
        return float(self._own.get("spacing", (1, 1))[axis])

    @property
    def is_even(self) -> bool:
        return not self._stored.axes

    def samples(self, rows: range, columns: range) -> Values:
        """Rows count from the south and columns from the west, here and in the result."""
        values = self._stored.values
        corner = "sw" if self._stored.axes else self._first_sample
        window = (
            _in_file(rows, values.shape[0], backwards=corner[0] == "n"),
            _in_file(columns, values.shape[1], backwards=corner[1] == "e"),
        )
        samples = values[window]
        if "hole_edges" in self.known:
            holes = holes_from_edges(self.known["hole_edges"], values.shape[0] * values.shape[1])
            holes = holes.reshape(values.shape, order="F" if self.known.get("transposed") else "C")
            samples = np.ma.masked_array(samples, holes[window])
        return reorient(samples, corner)


def _in_file(wanted: range, count: int, backwards: bool) -> slice:
    if backwards:
        return slice(count - 1 - wanted[-1], count - wanted[0], wanted.step)
    return slice(wanted[0], wanted[-1] + 1, wanted.step)


def _table_itself(path: Path) -> Path:
    named = path.with_suffix("")
    if path.suffix.lower() == ".json" and named.suffix.lower() in READERS and named.exists():
        path = named  # the sidecar was picked in place of its table
    if path.is_dir():
        raise BadFileError("it is a folder; give the table's own file")
    return path


def _sidecar_facts(table: Path, given: Facts) -> dict[str, Value]:
    path = sidecar_path(table)
    with blaming(path):
        facts = read_sidecar(path) if path.is_file() else {}
    if given.get("size", facts.get("size")) != facts.get("size"):
        return {name: facts[name] for name in facts.keys() - {"points", "hole_edges"}}
    return facts


def _check_promised_size(size: tuple[int, int], given: Facts, beside: Facts) -> None:
    promised = given.get("size", beside.get("size", size))
    if promised == size:
        return
    if "size" in given:
        claim = f"{called('size')} is"
        remedy = f"correct {called('size')}"
    else:
        claim = "its sidecar says"
        remedy = "export it again, or delete the sidecar"
    raise BadFileError(
        f"it has {size[0]} × {size[1]} samples but {claim} {promised[0]} × {promised[1]}, "
        f"so it may be cut short or edited; {remedy}"
    )
