"""Progress reporting: the one callback type of the public API, and helpers that scale a step's fraction."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Progress:
    """The state of a running job."""

    stage: str
    fraction: float
    """Of the whole job, from 0 to 1."""
    records: int
    """The number of records processed so far, or 0 if the job does not count them."""


type ProgressCallback = Callable[[Progress], object]
"""May raise `CancelledError` to stop the job."""
type FractionCallback = Callable[[float], None]
"""Takes the completed fraction of one step, from 0 to 1."""


def track_stage(
    progress: ProgressCallback | None,
    name: str,
    start: float = 0,
    end: float = 1,
    count_records: Callable[[], int] = int,
) -> FractionCallback:
    """Return a callback that reports the stage `name` as the range `start` to `end` of a job."""

    def report_fraction(fraction: float) -> None:
        if progress:
            progress(Progress(name, start + (end - start) * fraction, count_records()))

    return report_fraction


def track_part(
    report_fraction: FractionCallback, offset: float, size: float, total: float
) -> FractionCallback:
    """Return a callback for the `size` units of work that start at `offset`, out of `total` units."""
    return lambda fraction: report_fraction((offset + fraction * size) / total)
