"""What happened to each prop."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

REPORT_VERSION = 1
GOOD_STATUSES = frozenset(
    {"moved", "unchanged", "ok", "pinned", "unpinned", "draped", "graded", "restored"}
)


class Item(NamedTuple):
    name: str
    status: str
    reason: str  # empty when all is well
    before: list[float] | None  # the origin in world space
    after: list[float] | None
    distance: float | None  # moved by a snap, wrong in a check, or held by a pin

    def describe(self) -> str:
        return f"{self.name}: {self.status}" + (f", {self.reason}" if self.reason else "")


@dataclass(frozen=True)
class Report:
    action: str
    items: list[Item]
    dry_run: bool = False

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(item.status for item in self.items))

    @property
    def problems(self) -> list[Item]:
        """The props that were missed, skipped or found wrong."""
        return [item for item in self.items if item.status not in GOOD_STATUSES]

    @property
    def ok(self) -> bool:
        return not self.problems

    def summary(self) -> str:
        return describe_counts(self.counts)

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": REPORT_VERSION,
            "action": self.action,
            "dry_run": self.dry_run,
            "counts": self.counts,
            "items": [item._asdict() for item in self.items],
        }

    def __str__(self) -> str:
        return "\n".join([self.summary(), *(f"  {item.describe()}" for item in self.problems)])


def describe_counts(counts: dict[str, int]) -> str:
    order = sorted(counts, key=lambda status: (status not in GOOD_STATUSES, status))
    return ", ".join(f"{counts[status]:,} {status}" for status in order) or "no props"
