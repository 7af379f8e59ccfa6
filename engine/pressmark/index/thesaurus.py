"""A catalogue's controlled vocabulary: one file of its concepts and the keys that find them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from pressmark.analysis.heading_forms import TermSequence, get_query_forms, singularize_terms
from pressmark.analysis.sort_keys import make_filing_key, make_title_filing_key
from pressmark.index.doc_values import MAX_KEY_LENGTH
from pressmark.index.string_table import (
    PlainStringTable,
    StringInterner,
    write_adjacency_lists,
    write_string_table,
)
from pressmark.records.parse_results import Concept
from pressmark.store.array_file import ArrayFile, ArrayWriter
from pressmark.store.manifest import VOCABULARIES
from pressmark.util.arrays import Array
from pressmark.util.checksums import FileChecksum

REFERENCED_FIELDS = {"author": ("author", ""), "subject": ("subject", "author", ""), "title": ("title",)}
"""For each list that shows see-references, the fields of the concepts that give them."""


def _write_concept_index(writer: ArrayWriter, name: str, keys_by_concept: Iterable[Iterable[str]]) -> None:
    """Write the table `name`, which maps each key to the concepts that have it."""
    pairs = [(key, concept_id) for concept_id, keys in enumerate(keys_by_concept) for key in keys]
    interner = StringInterner()
    key_ids = interner.intern_all(key for key, _ in pairs)
    keys, ordinals = interner.sort_keys()
    write_string_table(writer, name, keys)
    write_adjacency_lists(
        writer,
        f"{name}.rows",
        ordinals[key_ids],
        np.array([concept_id for _, concept_id in pairs]),
        len(keys),
    )


def _get_query_keys(concept: Concept) -> set[str]:
    """Return the analysed forms by which a query can name `concept`."""
    headings, is_name = (concept.heading, *concept.see_from), concept.field == "author"
    return {" ".join(form) for heading in headings for form in get_query_forms(heading, is_name=is_name)}


def _write_references(writer: ArrayWriter, field: str, concepts: Iterable[Concept]) -> None:
    """Write the see-references of `field`, each as its filing key, target key and text, joined by nulls."""
    get_filing_key = make_title_filing_key if field == "title" else make_filing_key
    forms = {}
    for concept in concepts:
        target = get_filing_key(concept.heading)[:MAX_KEY_LENGTH] if concept.see_from else ""
        for form in concept.see_from if target else ():
            if (key := get_filing_key(form)[:MAX_KEY_LENGTH]) not in ("", target):
                forms[key, target] = form
    references, targets = sorted(forms), StringInterner()
    write_string_table(
        writer, f"see {field}", ["\0".join((*reference, forms[reference])) for reference in references]
    )
    target_ids = targets.intern_all(target for _, target in references)
    keys, ordinals = targets.sort_keys()
    write_string_table(writer, f"see {field}.targets", keys)
    writer.add(f"see {field}.leads_to", ordinals[target_ids])


def write_thesaurus(path: Path, concepts: Sequence[Concept]) -> None:
    """Write `concepts` and their indexes to the file `path`."""
    with ArrayWriter(path) as writer:
        write_string_table(
            writer, "concepts", [msgspec.json.encode(concept).decode() for concept in concepts]
        )
        _write_concept_index(writer, "typed", map(_get_query_keys, concepts))
        _write_concept_index(writer, "headings", ([make_filing_key(concept.heading)] for concept in concepts))
        _write_concept_index(
            writer, "broader", (map(make_filing_key, concept.broader) for concept in concepts)
        )
        for field, concept_fields in REFERENCED_FIELDS.items():
            _write_references(
                writer, field, (concept for concept in concepts if concept.field in concept_fields)
            )


class ThesaurusReader:
    """Reads the thesaurus file `name` of the catalogue directory `catalogue`."""

    def __init__(self, catalogue: Path, name: str, checksum: FileChecksum) -> None:
        self._arrays = ArrayFile(catalogue / VOCABULARIES / name, checksum)
        self._tables: dict[str, PlainStringTable] = {}

    def _get_table(self, name: str) -> PlainStringTable:
        if name not in self._tables:
            self._tables[name] = PlainStringTable(self._arrays, name)
        return self._tables[name]

    def _read_concepts(self, concept_ids: Iterable[int]) -> Iterator[Concept]:
        return (
            msgspec.json.decode(self._get_table("concepts")[concept_id], type=Concept)
            for concept_id in concept_ids
        )

    def __iter__(self) -> Iterator[Concept]:
        return self._read_concepts(range(len(self._get_table("concepts"))))

    def _look_up(self, index: str, *keys: str) -> list[Concept]:
        """Return the concepts that have any of `keys` in the table `index`."""
        table = self._get_table(index)
        concept_ids = {
            concept_id for key in set(keys) for concept_id in table.get_rows(table.find_exact(key)).tolist()
        }
        return list(self._read_concepts(sorted(concept_ids)))

    def find_concepts(self, terms: TermSequence) -> list[Concept]:
        """Return the concepts whose heading or see-from form analyses to `terms`."""
        return self._look_up("typed", " ".join(terms), " ".join(singularize_terms(terms)))

    def find_narrower(self, heading: str) -> list[str]:
        """Return the headings one level below `heading`, whichever concept states the relation."""
        key = make_filing_key(heading)
        stated = [narrower for concept in self._look_up("headings", key) for narrower in concept.narrower]
        return stated + [concept.heading for concept in self._look_up("broader", key)]

    def get_references(self, field: str) -> PlainStringTable:
        """Return the see-references of `field`: filing key, target key and text, joined by nulls."""
        return self._get_table(f"see {field}")

    def get_reference_targets(self, field: str) -> tuple[PlainStringTable, Array]:
        """Return the target filing keys of the references of `field`, and each reference's ordinal."""
        return self._get_table(f"see {field}.targets"), self._arrays[f"see {field}.leads_to"]
