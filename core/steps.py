"""Long work as a generator, so that Blender can draw between its steps with no thread alive."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

from .errors import TerrainSnapError

Result = TypeVar("Result")

# It yields the fraction done and returns its result. Closing it cancels the work.
Steps = Generator[float, None, Result]
Progress = Callable[[float], None]  # is told the fraction done; what it raises cancels the work


def stage(steps: Steps[Result], start: float, stop: float) -> Steps[Result]:
    """The same steps, as the part of a larger job that runs from `start` to `stop`."""
    with closing(steps):
        while True:
            try:
                done = next(steps)
            except StopIteration as end:
                return end.value
            yield start + done * (stop - start)


def run_steps(steps: Steps[Result], progress: Progress | None = None) -> Result:
    """All of them, one after another."""
    if progress is not None and not callable(progress):
        raise TerrainSnapError(f"Expected progress to be a function, got {progress!r}.")
    results: list[Result] = []

    def keeping_result() -> Steps[None]:
        results.append((yield from steps))

    with closing(keeping_result()) as fractions:
        for done in fractions:
            if progress:
                progress(done)
    return results[0]
