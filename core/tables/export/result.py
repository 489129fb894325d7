"""What an export wrote, what to enter in the engine, and how well the engine's ground matches."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...options import Value
from ...report import Report
from ..engines.numbers import EngineNumbers
from .match import Match

EXPORT_REPORT_VERSION = 1


class TableFile(NamedTuple):
    path: Path
    engine: EngineNumbers  # empty with no preset


@dataclass(frozen=True)
class ExportReport:
    path: Path
    preset: str | None
    tables: list[TableFile]  # one for each tile
    files: list[Path]  # those, with their sidecars, masks, maps, preview and placements
    resolution: tuple[int, int]  # of each table
    spacing: tuple[float, float]
    height_range: tuple[float, float]
    step: float  # between the heights that the samples can hold
    holes: int
    clipped: int
    match: Match
    warnings: list[str]
    props: Report | None = None
    fringe: int = 0  # samples beyond a ragged border, which took the nearest ground's height
    placements: int = 0  # how many were written

    @property
    def engine(self) -> EngineNumbers:
        """The numbers to enter, for the first tile if there are several."""
        return self.tables[0].engine

    @property
    def ok(self) -> bool:
        return self.props is None or self.props.ok

    def summary(self) -> str:
        columns, rows = self.resolution
        tiles = f"{len(self.tables)} tiles of " if len(self.tables) > 1 else ""
        props = f"; props in the engine: {self.props.summary()}" if self.props else ""
        placed = f", {self.placements:,} placed" if self.placements else ""
        return (
            f"{self.path.name}, {tiles}{columns} × {rows} samples, "
            f"worst gap {self.match.worst:.3g}{placed}{props}"
        )

    def to_dict(self) -> dict[str, Value]:
        return {
            "version": EXPORT_REPORT_VERSION,
            "action": "export",
            "path": str(self.path),
            "preset": self.preset,
            "engine": dict(self.engine),
            "tables": [{"path": str(path), "engine": dict(engine)} for path, engine in self.tables],
            "files": list(map(str, self.files)),
            "resolution": list(self.resolution),
            "spacing": list(self.spacing),
            "height_range": list(self.height_range),
            "step": self.step,
            "holes": self.holes,
            "clipped": self.clipped,
            "fringe": self.fringe,
            "placements": self.placements,
            "match": {
                "worst": self.match.worst,
                "where": list(self.match.where),
                "rms": self.match.rms,
            },
            "warnings": self.warnings,
            "counts": self.props.counts if self.props else {},
            "items": [item._asdict() for item in self.props.items] if self.props else [],
        }

    def __str__(self) -> str:
        low, high = self.height_range
        x, y, _ = self.match.where
        lines = [
            f"Heights {low:.7g} to {high:.7g} in steps of {self.step:.2g}, "
            f"spacing {self.spacing[0]:.7g} × {self.spacing[1]:.7g}",
            f"Engine match: worst gap {self.match.worst:.3g} at x {x:.2f}, y {y:.2f}; "
            f"RMS {self.match.rms:.3g}",
        ]
        alike = all(table.engine == self.engine for table in self.tables)
        for path, engine in self.tables[: bool(self.engine) if alike else None]:
            lines.append(f"Enter for {self.preset}" + (":" if alike else f", {path.name}:"))
            lines += [f"  {name}: {', '.join(numerals(value))}" for name, value in engine.items()]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        lines += [item.describe() for item in self.props.problems] if self.props else []
        return "\n  ".join([self.summary(), *lines])


def numerals(value: float | list[float]) -> list[str]:
    """An engine's number or numbers, with enough digits to type."""
    return [f"{number:.10g}" for number in (value if isinstance(value, list) else [value])]
