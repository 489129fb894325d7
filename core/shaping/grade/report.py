"""What grading did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ...report import Report


@dataclass(frozen=True)
class GradeReport(Report):
    """An item's `distance` is the widest gap under it."""

    kinds: dict[str, str] = field(default_factory=dict)  # by name: "pad" or "road"
    cut: float = 0.0  # volumes, over all that the terrain is graded to
    fill: float = 0.0

    def summary(self) -> str:
        if not self.kinds:
            return super().summary()
        counts = sorted(Counter(self.kinds.values()).items())
        kinds = ", ".join(f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in counts)
        return f"{super().summary()} ({kinds}); cut {self.cut:,.1f}, fill {self.fill:,.1f}"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"kinds": self.kinds, "cut": self.cut, "fill": self.fill}
