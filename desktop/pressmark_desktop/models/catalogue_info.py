"""An open catalogue and its metadata. A job's process imports this, and must not wait for Qt to load."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

lazy from PySide6.QtCore import QCoreApplication

import pressmark
import pressmark.catalogue
from pressmark.util import Location, resolve_location


@dataclass(frozen=True, slots=True)
class CatalogueReference:
    """The arguments with which another process opens the same catalogue, view and generation."""

    location: Location
    view: str = "public"
    generation: int | None = None

    def open(self) -> pressmark.Catalogue:
        """Open the catalogue; the caller closes it."""
        return pressmark.open(self.location, view=self.view, generation=self.generation)


@dataclass(frozen=True, slots=True)
class CatalogueInfo:
    """The metadata of an open catalogue, which the UI thread reads without calling the engine."""

    path: Location
    name: str
    view: str
    generation: int | None
    """None for the current generation."""
    record_count: int
    updated: datetime
    export_dates: Mapping[str, date]
    """By source, the date of its latest export."""
    capabilities: Collection[str]
    is_sample: bool
    is_published: bool
    rankers: dict[str, pressmark.RankerInfo]
    profiles: dict[str, pressmark.Profile]

    @property
    def requested_location(self) -> Location | None:
        """The argument that reopens this catalogue: its path, or None for the sample."""
        return None if self.is_sample else self.path

    def get_export_date(self, record: pressmark.Record) -> date:
        """Return when the availability of the copies of `record` was exported."""
        return self.export_dates.get(record.source) or self.updated.astimezone().date()

    @property
    def reference(self) -> CatalogueReference:
        """A picklable reference to this catalogue, view and generation."""
        return CatalogueReference(self.path, self.view, self.generation)


class OpenCatalogue(NamedTuple):
    """A catalogue and its metadata, replaced together so that the displayed view is the searched view."""

    catalogue: pressmark.Catalogue  # A dataclass would resolve this annotation, and so import the engine.
    info: CatalogueInfo


def open_catalogue(location: Location | None, view: str, generation: int | None) -> OpenCatalogue:
    """Open `view` of `generation` at `location`, or of the sample for None, and read its metadata."""
    path = resolve_location(location or pressmark.sample_catalogue())
    rankers, profiles = pressmark.rankers(), pressmark.profiles()
    catalogue = CatalogueReference(path, view, generation).open()
    info = CatalogueInfo(
        path=path,
        name=catalogue.name if location else QCoreApplication.translate("catalogue_info", "Sample catalogue"),
        view=catalogue.view,
        generation=generation,
        record_count=len(catalogue),
        updated=catalogue.updated,
        export_dates=catalogue.export_dates,
        capabilities=pressmark.catalogue.get_capabilities(path),
        is_sample=location is None,
        is_published=catalogue.is_published,
        rankers=rankers,
        profiles=profiles,
    )
    return OpenCatalogue(catalogue, info)
