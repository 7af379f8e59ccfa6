"""How each source's files are read: the options of its earlier imports, and those given now."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from pressmark.errors import InputError
from pressmark.formats.io.options import DEFAULT_SOURCE, ReadOptions
from pressmark.formats.mapping.column_mapping import load_columns, normalize_heading
from pressmark.formats.marc.mapping import read_site_mapping
from pressmark.formats.reader import read_batches
from pressmark.records.parse_results import ParsedRecord
from pressmark.store.manifest import SourceSettings


def find_source_name(paths: Sequence[Path], options: ReadOptions, known: Collection[str]) -> str:
    """Return the source whose settings apply: the one given, else the first record's if `known`."""
    if options.source or set(known) <= {DEFAULT_SOURCE}:
        return options.source or DEFAULT_SOURCE
    # With its settings, a file may be readable that is not without them.
    with suppress(InputError):
        for batch in islice(read_batches(paths, replace(options, fulltext=None)), 1):
            for result in batch.entries():
                if isinstance(result, ParsedRecord) and result.unredacted.record.source in known:
                    return result.unredacted.record.source
    return DEFAULT_SOURCE


def merge_settings(stored: SourceSettings, options: ReadOptions) -> SourceSettings:
    """Return `stored` with what `options` gives. Columns are replaced heading by heading."""
    given = options.columns or {}
    columns = dict(given) if isinstance(given, Mapping) else load_columns(given)
    headings = set(map(normalize_heading, columns))
    kept = {
        heading: name
        for heading, name in stored.columns.items()
        if normalize_heading(heading) not in headings
    }
    return SourceSettings(
        preset=options.preset or stored.preset,
        mapping=read_site_mapping(options.mapping) if options.mapping else stored.mapping,
        columns=kept | columns,
        encoding=options.encoding or stored.encoding,
    )


def apply_settings(settings: SourceSettings, options: ReadOptions, directory: Path) -> ReadOptions:
    """Return `options` with `settings`. The parsers take a mapping as a file, so it is put in `directory`.

    A remembered encoding applies only to files that are not UTF-8, since a source may switch to that.
    """
    mapping = options.mapping
    if settings.mapping and not mapping:
        mapping = directory / "stored-mapping.toml"
        mapping.write_text(settings.mapping, encoding="utf-8")
    return replace(
        options,
        preset=settings.preset or None,
        mapping=mapping,
        columns=settings.columns or None,
        legacy_encoding=settings.encoding or None,
    )
