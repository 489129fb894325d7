"""What a worker process is asked, and what it answers. Both travel as JSON files."""

from dataclasses import dataclass, field

from ...core.options import Value

Record = dict[str, Value]  # as JSON holds it

JOB_FILE = "job"
OUTCOME_FILE = "outcome"
ITEMS_FILE = "items"
SURFACE_FILE = "surface"
FINDS_GROUND = ("auto", "settle")  # the contacts that need neither a terrain nor names of props
EXIT_NO_ROOM = 74  # of a worker that could not write its answer
NO_ROOM = "The temporary folder cannot be written; free some space, or set TMPDIR."


@dataclass(frozen=True)
class Job:
    task: str
    file: str  # as the user wrote it
    output: str | None = None
    in_place: bool = False
    level: Record = field(default_factory=dict)  # from `level_flags`
    objects: list[str] = field(default_factory=list)
    options: Record = field(default_factory=dict)  # for the API call


@dataclass
class Outcome:
    """Small, whatever the level's size: the props' items stay on disk until the report."""

    status: str  # ok, problems, failed or stopped
    summary: str  # the counts, or why the file was not done
    counts: dict[str, int] = field(default_factory=dict)
    details: list[str] = field(default_factory=list)
    draft: str | None = None  # a saved level that waits to be put in place
    output: str | None = None
    table: Record | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def done(self) -> bool:
        return self.status in ("ok", "problems")
