"""Opening a catalogue again in the worker processes that share a long job."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pressmark.catalogue.catalogue import Catalogue
from pressmark.catalogue.catalogue import open as open_catalogue

MIN_PARALLEL_RECORDS = 300_000
"""A job on fewer records takes little longer than the workers take to start and open the catalogue."""


class CatalogueReference(NamedTuple):
    """One view of one generation, which has the same doc ids in every process."""

    directory: Path
    view: str
    generation: int


def get_worker_reference(catalogue: Catalogue, record_count: int) -> CatalogueReference | None:
    """Return the reference for workers, or None if a job on `record_count` records is better done here."""
    if (
        isinstance(catalogue.path, Path)
        and record_count >= MIN_PARALLEL_RECORDS
        and (os.cpu_count() or 1) > 1
    ):
        return CatalogueReference(catalogue.path, catalogue.view, catalogue.generation)
    return None


@cache
def open_in_worker(reference: CatalogueReference) -> Catalogue:
    """Return the catalogue of `reference`, which stays open for the life of this process."""
    directory, view, generation = reference
    # Naming a generation would upgrade a read-only catalogue of an older format into a second copy.
    if (catalogue := open_catalogue(directory, view)).generation == generation:
        return catalogue
    catalogue.close()
    return open_catalogue(directory, view, generation=generation)
