"""What happened to each prop."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

REPORT_VERSION = 1
GOOD_STATUSES = frozenset(
    {"moved", "unchanged", "ok", "pinned", "unpinned", "draped", "graded", "restored"}
)
_MOST_NAMED = 5
# What holds a prop that is left alone: its reason, and the words for one such prop and for several.
HOLDS = {
    "stands": ("it stands", "stands", "stand"),
    "sunk": ("it is sunk", "is sunk", "are sunk"),
    "wall": ("it is on a wall", "is on a wall", "are on walls"),
    "ceiling": ("it hangs from a ceiling", "hangs", "hang"),
    "afloat": ("it lies on water", "is afloat", "are afloat"),
    "touches": ("it is set into something that may hold it", "is set in", "are set in"),
    "ground": ("it is ground", "is ground", "are ground"),
    "water": ("it is water", "is water", "are water"),
    "sky": ("it is the sky", "is sky", "are sky"),
    "fixed": ("it is fixed", "is fixed", "are fixed"),
    "pinned": ("it is pinned", "is pinned", "are pinned"),
    "shapeless": ("it has no shape to go by", "is empty", "are empty"),
}


class Item(NamedTuple):
    name: str
    status: str
    reason: str  # when all is well it is empty, or says what holds the prop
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
    warnings: list[str] = field(default_factory=list)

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
            "warnings": self.warnings,
            "items": [item._asdict() for item in self.items],
        }

    def __str__(self) -> str:
        problems = [item.describe() for item in self.problems]
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return "\n  ".join([self.summary(), *problems, *warnings])


def describe_counts(counts: dict[str, int]) -> str:
    order = sorted(counts, key=lambda status: (status not in GOOD_STATUSES, status))
    return ", ".join(f"{counts[status]:,} {status}" for status in order) or "no props"


def headline(report: Report, metres_per_unit: float) -> str:
    """The counts, and the largest move or the worst finding: "258 moved; furthest: Crate, 16 m"."""
    is_check = report.action == "check"
    word = "worst" if is_check else "furthest"
    statuses = ("floating", "buried") if is_check else ("moved",)
    measured = [item for item in report.items if item.status in statuses and item.distance]
    summary = report.summary() if is_check else _placed_and_held(report)
    if not measured:
        return summary
    extreme = max(measured, key=lambda item: item.distance or 0)
    metres = (extreme.distance or 0) * metres_per_unit
    return f"{summary}; {word}: {extreme.name}, {float(f'{metres:.2g}'):g} m"


def _placed_and_held(report: Report) -> str:
    """Under Auto: "12 placed; 85 stay: 60 stand, 14 are on walls, 11 are sunk"."""
    words = {reason: verbs for reason, *verbs in HOLDS.values()}
    reasons = (item.reason for item in report.items if item.status == "unchanged")
    held = Counter(reason if reason in words else "" for reason in reasons)
    if not held.keys() & words.keys():
        return report.summary()
    counts = report.counts
    staying = counts.pop("unchanged")
    done = f"{counts.pop('moved', 0):,} placed" + (f", {describe_counts(counts)}" if counts else "")
    kinds = [
        f"{count:,} {words[reason][count > 1]}" for reason, count in held.most_common() if reason
    ]
    if held[""]:
        kinds.append(f"{held['']:,} {'was' if held[''] == 1 else 'were'} in place")
    return f"{done}; {staying:,} {'stay' if staying > 1 else 'stays'}: {', '.join(kinds)}"


def some_names(names: Sequence[str]) -> str:
    """For a warning: the first few, and how many more."""
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
